"""What was clicked, as code to copy."""

import re
from collections.abc import Callable, Iterable, Mapping

from markupsafe import Markup, escape

from dqkit.core.definition import Definition
from dqkit.core.documents import dump_document
from dqkit.core.errors import DqError
from dqkit.widgets.parts.layout import Slot
from dqkit.widgets.parts.markup import Html, Tabs, empty

_BLOCK = Markup('<button type="button" data-copy>Copy</button><pre tabindex="0">{}</pre>')
_STRING = re.compile(r"""('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")""")


class CodeView(Slot):
    """A tab for each language. Only the one on show is written, and a DqError is shown in its place."""

    def __init__(self, languages: Iterable[str] = ("Python", "YAML")) -> None:
        self.tabs = Tabs(languages, lambda _: self._write(), "dq-segments")
        self._block, self.text = Html(classes="dq-code"), ""
        self._writers: Mapping[str, Callable[[], str]] = {}
        super().__init__(self.tabs, self._block)

    def set_code(self, writers: Mapping[str, Callable[[], str]]) -> None:
        self._writers = writers
        self._write()

    def set_definition(self, definition: Definition | None) -> None:
        writers = definition and {
            "Python": definition.__repr__,
            "YAML": lambda: dump_document(definition.to_data()),
        }
        self.set_code(writers or {})

    def _write(self) -> None:
        self.text, writer = "", self._writers.get(self.tabs.chosen)
        if writer is None:
            self._block.show(empty("No code yet", "It appears once the form is complete."))
            return
        try:
            self.text = writer()
        except DqError as error:
            self._block.show(empty(f"This cannot be written as {self.tabs.chosen}", error))
        else:
            self._block.show(_BLOCK.format(_lines(self.text, self.tabs.chosen == "Python")))


def _lines(text: str, tint_strings: bool) -> Markup:
    """Each line is an element, so that a long one wraps with an indent."""

    def line(code: str) -> str:
        parts = map(escape, _STRING.split(code) if tint_strings else [code])
        return "".join(f"<i>{part}</i>" if at % 2 else part for at, part in enumerate(parts))

    return Markup("".join(f"<span>{line(each)}</span>" for each in text.splitlines(keepends=True)))
