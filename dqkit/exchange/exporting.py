"""`dq.export_odcs`: rules as a contract in the Open Data Contract Standard."""

from collections.abc import Mapping
from pathlib import Path

from dqkit.core.documents import PathLike, dump_document, write_document
from dqkit.core.errors import DefinitionError
from dqkit.exchange.converting import Converter
from dqkit.exchange.drafts import Draft
from dqkit.exchange.odcs import TYPES, read_quality
from dqkit.exchange.odcs_entries import ENGINE, column_of, standard_entry
from dqkit.rules.base import Rule
from dqkit.rules.files import Rules, rule_list
from dqkit.rules.kinds.structure import HasSchema

_LOGICAL_TYPES = {word: name for name, word in TYPES.items()} | {"float": "number", "decimal": "number"}


def export_odcs(tables: Mapping[str, Rules], path: PathLike | None = None) -> str:
    """Each table's rules as the YAML of an ODCS 3.1 contract, which is also saved if there is a `path`."""
    if not isinstance(tables, Mapping):
        raise DefinitionError("A contract names its tables. Give the rules as {'orders': rules}.")
    contract = {
        "apiVersion": "v3.1.0",
        "kind": "DataContract",
        "id": Path(path).name.split(".")[0] if path else "-".join(tables),
        "version": "1.0.0",
        "status": "draft",
        "schema": [_table(name, rule_list(rules)) for name, rules in tables.items()],
    }
    return write_document(path, contract) if path else dump_document(contract)


def _table(name: str, rules: list[Rule]) -> Draft:
    """Only a column whose type a `schema` rule gives is a property: ODCS 3.2 refuses one without a type."""
    types = {col: word for rule in rules if isinstance(rule, HasSchema) for col, word in rule.columns.items()}
    columns: dict[str | None, Draft] = {
        col: {"name": col, "logicalType": _LOGICAL_TYPES[word]}
        for col, word in types.items()
        if word in _LOGICAL_TYPES
    }
    table: Draft = {"name": name} | ({"properties": list(columns.values())} if columns else {})
    for rule in rules:
        data, col = rule.to_data(), column_of(rule)
        if data != {"kind": "schema", "columns": types} or not set(types.values()) <= set(TYPES.values()):
            columns.get(col, table).setdefault("quality", []).append(
                _entry(rule, col if col in columns else None)
            )
    return table


def _entry(rule: Rule, col: str | None) -> Draft:
    """The rule itself goes along wherever the standard's words would not bring it back whole."""
    if not (entry := standard_entry(rule, bool(col))):
        return {"name": rule.label, "type": "custom", "engine": ENGINE, "implementation": rule.to_data()}
    with Converter("ODCS", "", {}).check("", "", col or "") as check:
        read_quality(check, entry)
    if check.rules == [rule]:
        return entry
    return entry | {"customProperties": [{"property": ENGINE, "value": rule.to_data()}]}
