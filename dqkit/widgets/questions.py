"""What is asked before a save that would replace somebody's work, or a change that reaches further."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from dqkit.widgets.parts.notice import Holds, NoticeBar
from dqkit.widgets.state.saving import Seen, delete_as_seen, noun_of, put_back, save_as_seen, users_of

if TYPE_CHECKING:
    from dqkit.workspace import Workspace


def ask_first(notice: NoticeBar, effect: str, label: str, then: Callable[[], object]) -> None:
    """With no effect to tell of, nothing is asked."""
    if effect:
        notice.warn(effect, {label: then, "Cancel": bool})
    else:
        then()


def ask_to_drop(
    notice: NoticeBar, edits: object, whose: str, then: Callable[[], object], holds: Holds | None = None
) -> None:
    if edits:
        notice.warn(f"{whose} has unsaved changes.", {"Drop them": then, "Keep editing": bool}, holds)
    else:
        then()


def delete_with_undo(
    notice: NoticeBar, ws: "Workspace", seen: Seen, said: str, refresh: Callable[[], object]
) -> None:
    def undo() -> None:
        put_back(ws, seen.definition)
        refresh()

    try:
        delete_as_seen(ws, seen)
    finally:
        refresh()
    notice.done(said, {"Undo": undo})


def rename_or_save(
    notice: NoticeBar, ws: "Workspace", definition: Any, seen: Seen | None, then: Callable[[Seen], object]
) -> None:
    users = users_of(ws, seen.definition) if seen and seen.name != definition.name else ""
    effect = users and f"The new name will be written into {users} too."
    ask_first(notice, effect, "Rename", lambda: save_or_ask(notice, ws, definition, seen, then))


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
