"""`dq.import_rules`: tells whose file it is, and hands it to that tool's reader."""

import json
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from dqkit.core.documents import PathLike, parse_document, read_text
from dqkit.core.errors import DefinitionError
from dqkit.exchange import dataworks, dbt, great_expectations, odcs, pandera, soda_checks, soda_contracts
from dqkit.exchange.converting import Converter
from dqkit.exchange.imported import Imported
from dqkit.rules.files import parse_rules

Document = dict[str, Any]
_READERS: list[tuple[str, Callable[[Document], Any], Callable[[Document, Converter], None]]] = [
    ("ODCS", lambda file: file.get("kind") == "DataContract", odcs.read),
    ("Great Expectations", lambda file: "expectations" in file, great_expectations.read),
    ("DataWorks", lambda file: {"datasets", "rules"} <= file.keys(), dataworks.read),
    ("Soda", lambda file: any(map(soda_checks.SECTION.match, file)), soda_checks.read),
    ("Soda", lambda file: "dataset" in file, soda_contracts.read),
    ("pandera", lambda file: "schema_type" in file or isinstance(file.get("columns"), dict), pandera.read),
    (
        "dbt",
        lambda file: file.keys() & {*dbt.SECTIONS, "sources"} and "dataContractSpecification" not in file,
        dbt.read,
    ),
]


def import_rules(path: PathLike, *, others: Mapping[str, Any] | None = None) -> Imported:
    """Read the checks in a file of dbt, Soda, Great Expectations, pandera, ODCS or DataWorks as rules.

    `others` gives a frame, path or `dq.table` for each table that a check refers to by name. Without it, the
    name is that of a table beside the checked one.
    """
    return import_text(read_text(path), os.fspath(path), Path(path).stem, others)


def import_text(
    text: str, origin: str = "The text", name: str = "table", others: Mapping[str, Any] | None = None
) -> Imported:
    """`name` stands in for the table's, where the file gives none."""
    document = _parsed(text, origin)
    for tool, recognises, read in _READERS:
        if isinstance(document, dict) and recognises(document):
            converter = Converter(tool, name, others or {})
            try:
                read(document, converter)
            except DefinitionError as error:
                raise DefinitionError(f"{origin}: {error}") from None
            except (TypeError, LookupError, AttributeError) as error:
                raise DefinitionError(
                    f"{origin} is not laid out as {tool} expects ({error!r:.120})."
                ) from None
            return converter.imported
    if document is None or (isinstance(document, dict) and "rules" not in document):
        *tools, last = dict.fromkeys(tool for tool, _, _ in _READERS)
        raise DefinitionError(f"{origin} holds no checks of dqkit, {', '.join(tools)} or {last}.")
    rules = parse_rules(text, origin)
    return Imported("dqkit", {name: rules}, converted=len(rules))


def _parsed(text: str, origin: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        if origin.endswith(".json"):
            raise DefinitionError(f"{origin} is not valid JSON. {error}.") from None
    return parse_document(text, origin)
