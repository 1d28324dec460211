"""Delta Lake and Iceberg tables, each held at the snapshot that was current when it was opened."""

import os
import posixpath
import re
from collections.abc import Callable, Container
from functools import cache
from importlib.util import find_spec
from io import BytesIO
from typing import Any

import polars as pl

from dqkit.core.errors import SourceError
from dqkit.core.locations import Location
from dqkit.core.schema import Column, Type
from dqkit.core.secrets import expand
from dqkit.sources.base import column_of, key
from dqkit.sources.lakes.source import LakeSource
from dqkit.sources.lakes.stores import Store

METADATA = re.compile(r"v?(\d+)(-[\w-]+)?(\.gz)?\.metadata\.json")
_HINT = "version-hint.text"
Reader = Callable[[Store], LakeSource]


def delta(store: Store) -> LakeSource:
    from deltalake import DeltaTable

    options = {name: str(value) for name, value in store.options.items()}
    table = DeltaTable(store.origin + store.path, storage_options=options or None)
    for url in table.file_uris():
        store.path_of(url)
    files = pl.DataFrame(table.get_add_actions())
    keys = files["partition"].struct.unnest() if table.metadata().partition_columns else pl.DataFrame()
    rows = pl.scan_delta(table, storage_options=store.options or None)
    note = f"Read at Delta Lake version {table.version()}."
    return _source(store.place, rows, keys, files["size_bytes"].to_list(), note)


def iceberg(store: Store) -> LakeSource:
    from pyiceberg.catalog.noop import NoopCatalog
    from pyiceberg.serializers import FromInputFile
    from pyiceberg.table import StaticTable

    url, files = store.origin + _current_metadata(store), _file_io(store)
    metadata = FromInputFile.table_metadata(files.new_input(url))
    table = StaticTable(("dqkit", url), metadata, url, files, NoopCatalog("dqkit"))
    return _iceberg_source(store.place, table, store.options, store.path_of)


def catalogued(place: Location) -> LakeSource:
    catalog, name = _catalog(place)
    return _iceberg_source(place, catalog.load_table(name), {}, str)


def catalog_tables(place: Location) -> list[str]:
    catalog, name = _catalog(place)
    if len(name) > 1 and catalog.table_exists(name):
        return []
    spaces = [name] if name else catalog.list_namespaces()
    return sorted(".".join(each[len(name) :]) for space in spaces for each in catalog.list_tables(space))


def _catalog(place: Location) -> tuple[Any, tuple[str, ...]]:
    from pyiceberg.catalog import load_catalog

    catalog, _, name = expand(place.text).partition("://")[2].partition("/")
    return load_catalog(catalog), tuple(re.findall(r"[^./]+", name))


def _iceberg_source(
    place: Location, table: Any, options: dict[str, Any], admit: Callable[[str], str]
) -> LakeSource:
    tasks = list(table.scan().plan_files())
    for task in tasks:
        for file in (task.file, *task.delete_files):
            admit(file.file_path)
    if not find_spec("polars_iceberg"):  # Or polars warns on every scan that this plugin is missing.
        os.environ.setdefault("POLARS_ICEBERG_PLANNER", "pyiceberg")
    rows = pl.scan_iceberg(table, storage_options=options or None)
    keys, types = [], rows.collect_schema()
    if all(task.file.spec_id == table.spec().spec_id for task in tasks):
        for at, field in enumerate(table.spec().fields):
            if str(field.transform) == "identity":
                name = table.schema().find_column_name(field.source_id)
                values = pl.Series(name, [task.file.partition[at] for task in tasks])
                keys += [values.cast(types[name])] if name in types else []
    snapshot = table.metadata.current_snapshot_id
    note = f"Read at Iceberg snapshot {snapshot}." if snapshot else "The table has no snapshot yet."
    uuids = {field.name for field in table.schema().fields if str(field.field_type) == "uuid"}
    sizes = [task.file.file_size_in_bytes for task in tasks]
    return _source(place, rows, pl.DataFrame(keys), sizes, note, uuids)


def _source(
    place: Location,
    rows: pl.LazyFrame,
    keys: pl.DataFrame,
    sizes: list[int],
    note: str,
    uuids: Container[str] = (),
) -> LakeSource:
    from dqkit.sources.arrow_types import uuid_text

    columns, values = [], {}
    for at, (name, dtype) in enumerate(rows.collect_schema().items()):
        is_uuid = name in uuids
        columns.append(Column(name, at, Type.TEXT, "Uuid") if is_uuid else column_of(name, at, dtype))
        values[key(columns[-1])] = uuid_text(pl.nth(at)) if is_uuid else pl.nth(at)
    source = LakeSource(place, columns, rows.select(**values), keys, sizes)
    source.notes = [note]
    return source


def _current_metadata(store: Store) -> str:
    """The newest, unless a twin or the hint shows that its commit may have failed. v7 is its own commit."""
    if METADATA.fullmatch(os.path.basename(store.path)):
        return store.path
    names = store.names(folder := posixpath.join(store.path, "metadata"))
    numbers = {name: int(found[1]) for name in sorted(names) if (found := METADATA.fullmatch(name))}
    last = max(numbers.values())
    latest = [name for name, number in numbers.items() if number == last]
    hint = store.read(posixpath.join(folder, _HINT)).decode().strip() if _HINT in names else ""
    for name in latest:
        is_undisputed = len(latest) == 1 and (name[0] == "v" or not hint)
        if is_undisputed or hint in (name, name.removesuffix(".metadata.json")):
            return posixpath.join(folder, name)
    raise SourceError(
        f"Only its catalog knows which commits to {store.place.shown} went through. Give "
        f"iceberg://catalog/namespace.table, or a file that is known to be current: the newest is "
        f"metadata/{latest[-1]}."
    )


def _file_io(store: Store) -> Any:
    """pyiceberg's own has other credentials and no timeout, and a table's properties could redirect it."""
    from pyiceberg.io import FileIO, InputFile

    read = cache(lambda url: store.read(store.path_of(url)))

    class File(InputFile):
        def __len__(self) -> int:
            return len(read(self.location))

        def exists(self) -> bool:
            return True

        def open(self, seekable: bool = True) -> Any:
            return BytesIO(read(self.location))

    class Files(FileIO):
        def new_input(self, location: str) -> InputFile:
            return File(location)

        def new_output(self, location: Any) -> Any:
            raise PermissionError("dqkit only reads")

        delete = new_output

    return Files()
