"""Lists of rules, and the YAML files that hold them."""

import os
import re
from collections.abc import Iterable, Mapping
from typing import Any

from dqkit.core.errors import DefinitionError
from dqkit.rules.base import Rule, as_rules
from dqkit.rules.other_tables import from_a_file
from dqkit.rules.python import refuse_namesakes

FORMAT_VERSION = 1
MOST_RULES = 10_000
_OTHER_TOOLS = re.compile(
    r"models|sources|seeds|snapshots|checks for|dataset|expectations|schema_type|apiVersion"
)
PathLike = str | os.PathLike[str]
Rules = Iterable[Rule | list[Rule]] | Rule | PathLike


def rule_list(rules: Any) -> list[Rule]:
    """Rules from one rule, several, or the path of a rules file."""
    if isinstance(rules, str | os.PathLike):
        return load_rules(rules)
    several = isinstance(rules, Iterable) and not isinstance(rules, Rule | Mapping)
    listed: list[Rule] = []
    for each in rules if several else [rules]:
        listed += as_rules(each)
        _check_count(len(listed))
    refuse_namesakes(listed)
    return listed


def rules_to_run(rules: Any) -> list[Rule]:
    """A gate never passes without judging, so it needs a rule."""
    if not (listed := rule_list(rules)):
        raise DefinitionError("There are no rules to check. Write some, or start from dq.suggest(data).")
    return listed


def rules_document(rules: Rules) -> dict[str, Any]:
    return {"version": FORMAT_VERSION, "rules": [rule.to_data() for rule in rule_list(rules)]}


def save_rules(rules: Rules, path: PathLike) -> None:
    """Write rules as YAML. Comments in a file that is already there are kept."""
    from dqkit.core.documents import write_document

    write_document(path, rules_document(rules))


def load_rules(path: PathLike, *, sources: Iterable[PathLike] | PathLike = ()) -> list[Rule]:
    """The rules in a YAML file.

    They may point at tables on the checked table's own connection, at files beside a checked file, and
    into `sources`: files, folders, and connections as the file spells them.
    """
    from dqkit.core.documents import read_text

    return parse_rules(read_text(path), os.fspath(path), sources)


def parse_rules(
    text: str, origin: str = "The text", sources: Iterable[PathLike] | PathLike = ()
) -> list[Rule]:
    """The rules under `rules:`, or a bare list of them. An error names the line."""
    from dqkit.core.documents import check_version, line_of, parse_document

    document = parse_document(text, origin)
    listed, under = document, []
    if isinstance(document, dict) and _OTHER_TOOLS.search(" ".join(document)):
        raise DefinitionError(
            f"{origin} looks like another tool's checks. Convert it with dq.import_rules or `dqkit import`."
        )
    if not isinstance(document, list):
        fields = check_version(document, origin, FORMAT_VERSION)
        listed, under = fields.pop("rules", None), ["rules"]
        if stray := next(iter(fields), None):
            raise DefinitionError(
                f"{origin}, line {line_of(text, stray)}: {stray!r} does not belong here. "
                "List the rules under 'rules:'."
            )
    if not isinstance(listed, list):
        raise DefinitionError(
            f"{origin} needs 'rules:' with a list under it, such as '- {{kind: not_null, col: id}}'."
        )
    _check_count(len(listed))
    rules = []
    allowed = [os.fspath(each) for each in ([sources] if isinstance(sources, str | os.PathLike) else sources)]
    for position, data in enumerate(listed):
        try:
            rules += [from_a_file(rule, allowed) for rule in as_rules(data)]
        except DefinitionError as error:
            line = line_of(text, *under, position, *list(error.problems)[:1])
            raise DefinitionError(f"{origin}, line {line}: {error}") from None
        _check_count(len(rules))
    return rules


def _check_count(count: int) -> None:
    if count > MOST_RULES:
        raise DefinitionError(f"There are more than the limit of {MOST_RULES:,} rules. Split them up.")
