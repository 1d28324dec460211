"""The constructors as editors and type checkers read them."""

import inspect
import textwrap
from collections import defaultdict
from collections.abc import Iterable
from typing import overload

from dqkit.core.arguments import spelled
from dqkit.core.definition import Code, parameters
from dqkit.rules.base import OnColumn, Rule
from tests.generate.definitions import exported, has_constructor, rule_kinds


class Stub:
    """Gathers the imports that its signatures need."""

    def __init__(self):
        self.imports = defaultdict(set)

    def name_of(self, named):
        module = {"Literal": "typing", "Expr": "polars"}.get(named.__name__, named.__module__)
        if module != "builtins":
            self.imports[module].add(named.__name__)
        return named.__name__

    def function(self, name, listed, returns, doc):
        def written(each):
            plain = each.default is each.empty or isinstance(each.default, str | int | float | tuple | None)
            hint = (
                each.annotation if each.annotation is each.empty else spelled(each.annotation, self.name_of)
            )
            annotation = hint if hint is each.empty else Code(hint)
            return each.replace(annotation=annotation, default=each.default if plain else Code("..."))

        # Lines break between parameters only.
        signature = inspect.Signature(list(map(written, listed)))
        text = str(signature)[1:-1]
        for each in signature.parameters.values():
            text = text.replace(str(each), str(each).replace(" ", "\0"))
        lines = textwrap.wrap(text, 100, break_long_words=False, break_on_hyphens=False)
        doc = '"""' + doc.replace("\\", "\\\\") + '\n"""'
        body = "\n".join(lines).replace("\0", " ")
        return f"def {name}(\n{indented(body)}\n) -> {returns}:\n{indented(doc)}\n"

    def text(self, parts):
        imports = [
            f"from {module} import {', '.join(sorted(names))}"
            for module, names in sorted(self.imports.items())
        ]
        return "\n".join(["# Made by `python -m tests.generate`.", *imports, "", *parts])


def indented(text):
    return textwrap.indent(text, "    ")


def rules():
    stub = Stub()
    returns = stub.name_of(Rule)

    def functions(kind):
        listed, doc = parameters(kind), inspect.getdoc(kind)
        if not issubclass(kind, OnColumn):
            return stub.function(kind.kind, listed, returns, doc)
        col, *rest = (
            each.replace(default=each.empty) if kind.model_fields[each.name].is_required() else each
            for each in listed
        )
        own = [each for each in rest if each.name != "expr"]
        ways = [
            ([col.replace(annotation=hint, default=col.empty), *own], made)
            for hint, made in [(str, returns), (Iterable[str], f"list[{returns}]")]
        ]
        if len(own) < len(rest):
            expr = inspect.Parameter("expr", col.KEYWORD_ONLY, annotation=str)
            ways.append(([expr, *(each.replace(kind=col.KEYWORD_ONLY) for each in own)], returns))
        return "".join(f"@{stub.name_of(overload)}\n" + stub.function(kind.kind, *way, doc) for way in ways)

    # One name is also an iterable of text, and takes the first of the two signatures.
    return '# mypy: disable-error-code="overload-overlap"\n' + stub.text(
        [functions(kind) for kind in rule_kinds()]
    )


def constructors():
    stub, self = Stub(), inspect.Parameter("self", inspect.Parameter.POSITIONAL_OR_KEYWORD)
    classes = [
        f"class {each.__name__}Init:\n"
        + indented(stub.function("__init__", [self, *parameters(each)], "None", inspect.getdoc(each)))
        for each in filter(has_constructor, exported())
    ]
    return stub.text(classes)
