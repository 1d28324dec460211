"""Files in object stores and on the web, and Delta Lake and Iceberg tables wherever they are."""

import os
import posixpath
from contextlib import suppress

from dqkit.core.errors import SourceError
from dqkit.core.locations import Location
from dqkit.core.tables import FileRef
from dqkit.sources.base import PolarsSource
from dqkit.sources.lakes import snapshots
from dqkit.sources.lakes.stores import Store, plain_errors, store_at


def open_lake(ref: FileRef) -> PolarsSource | None:
    """None for plain files on this machine."""
    place = Location(ref.path)
    if not place.is_remote and (place.is_url or not ref.path):
        return None
    with plain_errors(place):
        if place.service == "catalog":
            return snapshots.catalogued(place)
        store = store_at(place)
        if reader := _table_reader(store, store.path):
            return reader(store)
        _refuse_part_of_table(store)
        if not place.is_remote:
            return None
        from dqkit.sources.lakes.remote_files import open_remote

        return open_remote(ref, store)


def tables_in(place: Location) -> list[str]:
    """The names in a folder, bucket or catalog. One that is itself a table has none."""
    with plain_errors(place):
        if place.service == "catalog":
            return snapshots.catalog_tables(place)
        store = store_at(place)
        names = [] if _table_reader(store, store.path) else store.names(store.path)
    return sorted(name for name in names if not name.startswith((".", "_")))


def _table_reader(store: Store, path: str) -> snapshots.Reader | None:
    if store.place.service != "web" and snapshots.METADATA.fullmatch(os.path.basename(path)):
        return snapshots.iceberg
    names = store.names(path)
    if "_delta_log" in names:
        return snapshots.delta
    inside = store.names(posixpath.join(path, "metadata")) if "metadata" in names else []
    return snapshots.iceberg if any(map(snapshots.METADATA.fullmatch, inside)) else None


def _refuse_part_of_table(store: Store) -> None:
    root = store.path
    while (name := os.path.basename(root)) == "data" or "=" in name or "*" in name:
        root, reader = os.path.dirname(root), None
        with suppress(SourceError), plain_errors(store.place):  # The folder above may be closed to us.
            reader = _table_reader(store, root)
        if reader:
            raise SourceError(
                f"{store.place.shown} is part of a Delta Lake or Iceberg table, whose files also hold "
                "deleted rows. Give the table's folder, and choose rows with scope=."
            )
