"""HTML from the templates beside this file. All text is escaped, and nothing is fetched from elsewhere."""

from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from dqkit.core.numbers import format_number, format_share, plural
from dqkit.render.columns import shortened
from dqkit.render.look import COLORS, SYMBOLS

_LONGEST_CELL = 80


@cache
def environment() -> Environment:
    templates = Environment(
        loader=PackageLoader("dqkit.render"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.globals.update(SYMBOLS=SYMBOLS, COLORS=COLORS)
    templates.filters.update(number=format_number, share=format_share, plural=plural, cell=_cell)
    return templates


def render(template: str, **data: Any) -> str:
    return environment().get_template(template).render(**data)


@cache
def style() -> str:
    """The style sheet for everything inside an element of class `dq`."""
    return f"<style>{' '.join(render('style.css').split())}</style>"


def fragment(template: str, **data: Any) -> str:
    """A notebook output that carries its own style, so that it survives saving."""
    # These two classes keep Jupyter from typesetting the text between two dollar signs.
    return f'{style()}<div class="dq tex2jax_ignore mathjax_ignore">{render(template, **data)}</div>'


def page(title: str, *fragments: str) -> str:
    return render("page.html", title=title, body=Markup("".join(fragments)))


def _cell(value: Any) -> str:
    """Text is quoted where its edges would not show, since they may be the very fault."""
    text = str(value)
    short = shortened(text, _LONGEST_CELL)
    return short if text and text == text.strip() else f'"{short}"'
