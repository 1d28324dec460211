"""JSON Schemas of the YAML files, from the types that fields take, less those that YAML cannot spell."""

import json
from collections.abc import Iterable, Mapping, Sequence
from types import NoneType
from typing import Any, Literal, get_args, get_origin

from dqkit import Monitor, Rule
from dqkit.core.arguments import alternatives, taken_by
from dqkit.core.definition import Definition
from dqkit.rules.files import FORMAT_VERSION
from dqkit.thresholds import Threshold
from tests.generate.definitions import purpose, rule_kinds

TYPES = {str: "string", int: "integer", float: "number", bool: "boolean", NoneType: "null"}
LIMITS = {
    "ge": ["minimum"],
    "gt": ["exclusiveMinimum"],
    "le": ["maximum"],
    "lt": ["exclusiveMaximum"],
    "min_length": ["minLength", "minItems", "minProperties"],
    "max_length": ["maxLength", "maxItems", "maxProperties"],
}
VERSION = {"version": {"const": FORMAT_VERSION, "description": "The version of this file's format."}}


class Schema:
    """Gathers the definitions that its parts refer to."""

    def __init__(self):
        self.definitions = {}

    def reference(self, name, make):
        if name not in self.definitions:
            self.definitions[name] = None  # A rule may hold a rule.
            self.definitions[name] = make()
        return {"$ref": f"#/definitions/{name}"}

    def of_type(self, hint):
        if hint is Any:
            return {}
        plain = [TYPES[each] for each in alternatives(hint) if each in TYPES]
        choices = [{"type": plain[0] if len(plain) == 1 else plain}] if plain else []
        # A file holds a list of rules, even of one, and with one choice a validator can say what is wrong.
        spellable = [each for each in alternatives(hint) if Iterable[each] not in alternatives(hint)]
        choices += filter(None, map(self.of_compound, spellable))
        return choices[0] if len(choices) == 1 else {"anyOf": choices}

    def of_compound(self, hint):
        origin, parts = get_origin(hint), get_args(hint)
        if origin is Literal:
            return {"enum": list(parts)}
        if origin in (Iterable, Sequence):
            return {"type": "array", "items": self.of_type(parts[0])}
        if origin is Mapping:
            return {"type": "object", "additionalProperties": self.of_type(parts[1])}
        if hint is Rule:
            return self.reference("Rule", lambda: self.of_kinds(rule_kinds()))
        if hint is Threshold:
            kinds = [kind for _, kind in sorted(Threshold.kinds.items())]
            return self.reference("Threshold", lambda: self.of_kinds(kinds, usual="fixed"))
        if not origin and isinstance(hint, type) and issubclass(hint, Definition):
            return self.reference(hint.__name__, lambda: self.of_definition(hint))
        return None

    def of_kinds(self, kinds, usual=None):
        """With if and then, a validator reports what is wrong for the kind given, and not for every kind."""
        cases = [
            {
                "if": {
                    "properties": {"kind": {"const": kind.kind}},
                    "required": ["kind"] * (kind.kind != usual),
                },
                "then": self.reference(kind.kind, lambda kind=kind: self.of_definition(kind, {"kind": {}})),
            }
            for kind in kinds
        ]
        named = {"enum": [kind.kind for kind in kinds], "enumDescriptions": list(map(purpose, kinds))}
        required = [] if usual else ["kind"]
        return {"type": "object", "properties": {"kind": named}, "required": required, "allOf": cases}

    def of_definition(self, definition, first=None):
        fields = {name: definition.model_fields[name] for name in definition.field_order()}
        properties = {}
        for name, field in fields.items():
            if issubclass(definition, Rule) and name in Rule.model_fields:
                properties[name] = self.reference(f"Rule.{name}", lambda field=field: self.of_field(field))
            else:
                properties[name] = self.of_field(field)
        if not getattr(definition, "sliceable", True):
            del properties["where"], properties["by"]
        return {
            "description": purpose(definition),
            "type": "object",
            "properties": (first or {}) | properties,
            "required": [name for name, field in fields.items() if field.is_required()],
            "additionalProperties": False,
        }

    def of_field(self, field):
        about = {"title": field.title, "description": field.description, "examples": field.examples}
        if isinstance(field.default, str | int | float):
            about["default"] = field.default
        for limit in field.metadata:
            about |= {
                key: getattr(limit, name) for name in LIMITS if hasattr(limit, name) for key in LIMITS[name]
            }
        typed = self.of_type(taken_by(field))
        # In this draft, a reference hides whatever stands beside it.
        typed = {"allOf": [typed]} if "$ref" in typed else typed
        return {key: value for key, value in about.items() if value is not None} | typed

    def text(self, title, root):
        head = {
            "$schema": "http://json-schema.org/draft-07/schema#",
            "$comment": "Made by `python -m tests.generate`.",
            "title": title,
        }
        return written(head | root | {"definitions": dict(sorted(self.definitions.items()))}) + "\n"


def written(value, indent=""):
    """JSON with one line for whatever fits on one."""
    whole, inner = json.dumps(value, ensure_ascii=False), indent + "  "
    if len(whole) <= 160 or not isinstance(value, dict | list):
        return whole
    if isinstance(value, list):
        return "[\n" + ",\n".join(inner + written(each, inner) for each in value) + f"\n{indent}]"
    lines = (f"{inner}{json.dumps(key)}: {written(each, inner)}" for key, each in value.items())
    return "{\n" + ",\n".join(lines) + f"\n{indent}}}"


def rules():
    schema = Schema()
    rule = schema.of_type(Rule)
    root = {
        "type": ["object", "array"],
        "properties": VERSION | {"rules": {"type": "array", "items": rule}},
        "required": ["rules"],
        "additionalProperties": False,
        "items": rule,
    }
    return schema.text("dqkit rules", root)


def monitor():
    """The name is the file's, if it is left out."""
    schema = Schema()
    return schema.text("dqkit monitor", schema.of_definition(Monitor, VERSION) | {"required": []})
