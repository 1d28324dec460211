"""The rule reference."""

from dqkit.core.definition import positional_fields
from dqkit.core.schema import ANY_TYPE, Type
from dqkit.rules.base import RowRule, Rule
from dqkit.rules.formats import FORMATS
from tests.generate.definitions import examples, purpose, rule_kinds


def table(header, rows):
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


def call(kind):
    def parameter(name):
        field = kind.model_fields[name]
        if name in positional_fields(kind):
            return "*" * kind.variadic + name
        return f"{name}=…" if field.is_required() else f"{name}={field.default!r}"

    own = [name for name in kind.model_fields if name not in Rule.model_fields]
    return f"`{kind.kind}({', '.join(map(parameter, own))})`"


def kinds(row_rules):
    chosen = [kind for kind in rule_kinds() if issubclass(kind, RowRule) == row_rules]
    return table(
        ["Rule", "Meaning and example", "Column types", "Keeps rows"],
        [
            [
                call(kind),
                purpose(kind) + "".join(f"<br>`{each}`" for each in examples(kind)),
                "" if kind.accepts == ANY_TYPE else ", ".join(each for each in Type if each in kind.accepts),
                "yes" if kind.problems is not Rule.problems else "",
            ]
            for kind in chosen
        ],
    )


def page():
    options = [
        [f"`{name}`", f"`{field.default!r}`", field.description] for name, field in Rule.model_fields.items()
    ]
    formats = [[f"`{name}`", f"`{each.example}`"] for name, each in FORMATS.items()]
    return f"""# Rule reference

<!-- Made by `python -m tests.generate`. -->

Rules come from `from dqkit import rules as r`. In YAML, `kind` is the rule's name and the other keys are its
parameters. A rule with no column types listed takes any.

## Row rules

The value counts violations, and the default is to expect none.

{kinds(row_rules=True)}

## Metrics

A metric with no `expect` is only measured, unless its meaning says what it expects.

{kinds(row_rules=False)}

## Options that every rule takes

{table(["Option", "Default", "Meaning"], options)}

## Formats

For `has_format`. A date format takes only days that the calendar has. A column that already has the type
(a date for a date format, a number for `decimal` or money) has the format. `phone` is E.164, and the `cn_`
formats are mainland China's; an ID card's check digit is not verified.

{table(["Format", "Example"], formats)}
"""
