"""What is asked before a save that would replace somebody's work, or a change that reaches further."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from dqkit.widgets.parts import NoticeBar
from dqkit.widgets.state.saving import Seen, noun_of, save_as_seen

if TYPE_CHECKING:
    from dqkit.workspace import Workspace


def ask_first(notice: NoticeBar, effect: str, label: str, then: Callable[[], object]) -> None:
    """With no effect to tell of, nothing is asked."""
    if effect:
        notice.warn(effect, {label: then, "Cancel": bool})
    else:
        then()


def save_or_ask(
    notice: NoticeBar,
    ws: "Workspace",
    definition: Any,
    seen: Seen | None,
    then: Callable[[Seen], object],
    over: str | None = None,
) -> None:
    """The answer is for this definition and this revision, so a still newer file is asked about again."""
    from dqkit.workspace import ChangedOnDisk

    try:
        stored = save_as_seen(ws, definition, seen, over)
    except ChangedOnDisk:
        kind, noun = type(definition), noun_of(type(definition))
        if seen and (theirs := ws.revision(kind, seen.name)):
            problem = f"The {noun} {seen.name} has changed elsewhere."
        elif theirs := ws.revision(kind, definition.name):
            problem, seen = f"There is a {noun} {definition.name} already.", None
        else:
            problem = f"The {noun} was deleted or renamed elsewhere."
        label = "Save over it" if theirs else "Save it again"
        again = {label: lambda: save_or_ask(notice, ws, definition, seen, then, theirs)}
        notice.warn(f"{problem} Nothing was saved.", again)
    else:
        then(stored)
