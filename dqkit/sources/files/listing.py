"""From a path, folder or glob to the data files that it means."""

import glob
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from dqkit.core.errors import NoSuchFile, SourceError, suggest_names
from dqkit.core.locations import FORMATS, Location
from dqkit.core.tables import FileRef

_LOGS = {"_delta_log": "Delta Lake", ".hoodie": "Hudi", ".metadata.json": "Iceberg"}
_READ_HUDI = "Read it with a Hudi reader, and check the frame."
_NAME_IT = 'Name it, as in dq.file(path, format="csv"): parquet, csv, tsv, json, jsonl, arrow or xlsx.'


@dataclass(frozen=True)
class Listing:
    """`root` is the folder that the user named. Only `key=value` folders below it are columns.

    `pattern` is the whole path that they gave, which means the same after a change of folder.
    """

    pattern: str
    root: str
    files: list[str]
    format: str


def list_files(ref: FileRef) -> Listing:
    if Location(ref.path).is_url or not ref.path:
        raise SourceError("Give a path, or a URL that starts with s3://, gs://, az:// or https://.")
    path = Path(ref.path).expanduser().absolute()
    if ".." in path.parts:  # polars refuses them. The last name stays, since it tells the format.
        path = Path(os.path.normpath(path.parent.resolve() / path.name))
    if path.is_file():
        chosen = (
            ref.format or _format_of(str(path)) or ("csv" if Location(ref.path).suffix == ".txt" else None)
        )
        if chosen is None:
            raise SourceError(f"The format of {ref.path} cannot be told from its name. {_NAME_IT}")
        return Listing(str(path), str(path.parent), [str(path)], chosen)
    root = next(folder for folder in (path, *path.parents) if folder.is_dir())
    pattern = str(path.relative_to(root))
    if root != path and not glob.has_magic(pattern):
        near = suggest_names(path.relative_to(root).parts[0], sorted(os.listdir(root)), most=0)
        hint = near if near.startswith("Did") else f"Check the path: {root} was searched."
        raise NoSuchFile(f"There is no file or folder {ref.path}. {hint}")
    refuse_logged_table(root, os.listdir(root))
    matches = glob.glob(pattern, root_dir=root, recursive=True)
    shown = [str(root / each) for each in matches if each == "." or not any(map(is_hidden, Path(each).parts))]
    files = sorted({file for each in shown for file in _files_under(each)})
    return Listing(str(path), str(root), *of_one_format(files, ref, _format_of))


def _files_under(path: str) -> Iterator[str]:
    if not os.path.isdir(path):
        yield path
        return
    names = os.listdir(path)
    refuse_logged_table(path, names)
    for name in names:
        if not is_hidden(name):
            yield from _files_under(os.path.join(path, name))


def is_hidden(name: str) -> bool:
    return name.startswith((".", "~$")) or (name.startswith("_") and "=" not in name)


def refuse_logged_table(folder: str | Path, names: list[str]) -> None:
    for ending, product in _LOGS.items():
        if any(name.endswith(ending) for name in names):
            raise SourceError(
                f"{folder} belongs to a {product} table, whose files also hold deleted rows. "
                + (_READ_HUDI if product == "Hudi" else "Give the table's own folder.")
            )


def of_one_format(
    files: list[str], ref: FileRef, format_of: Callable[[str], str | None]
) -> tuple[list[str], str]:
    """Notes and checksums are left out. A file that may hold rows is read or refused."""
    by_format: dict[str | None, list[str]] = {}
    for file in files:
        name = os.path.basename(file).upper()
        if not name.startswith(("README", "LICENSE")) and Location(file).suffix not in (
            ".md",
            ".crc",
            ".md5",
        ):
            by_format.setdefault(format_of(file), []).append(file)
    if ref.format and by_format:
        named = by_format.get(ref.format)
        return sorted([*named, *by_format.get(None, [])] if named else chain(*by_format.values())), ref.format
    if not by_format:
        raise NoSuchFile(f"There are no data files in {ref.path}. Check the path, or wait for the load.")
    if len(by_format) > 1:
        examples = " and ".join(os.path.basename(each[0]) for each in by_format.values())
        raise SourceError(
            f"{ref.path} holds files of several kinds, such as {examples}. Choose with a glob or format=."
        )
    [(found, chosen)] = by_format.items()
    if found is None:
        raise SourceError(f"The format of {chosen[0]} cannot be told from its name. {_NAME_IT}")
    return chosen, found


def _format_of(path: str) -> str | None:
    if known := FORMATS.get(Location(path).suffix):
        return known
    with open(path, "rb") as file:  # Hive names its Parquet files 000000_0.
        return "parquet" if file.read(4) == b"PAR1" else None
