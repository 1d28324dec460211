"""Two people click at random in one workspace. Nothing that is saved goes unless somebody chose that."""

import itertools
import random
import re

import pytest

import dqkit as dq
from dqkit import rules as r
from dqkit.widgets.parts.notice import NoticeBar
from tests.widgets.driving import fill, markup, visible

STEPS = 120
_MARK = re.compile(r"mark\d+")
_DESTRUCTIVE = ("Save over it", "Delete it")


def on_disk(ws):
    """Each rule, subscription and contact carries a mark of its own. By file, those that are saved."""
    files = (path for kind in ("monitors", "contacts") for path in (ws.folder / kind).glob("*.yaml"))
    return {path.stem: set(_MARK.findall(path.read_text())) for path in files}


def all_of(saved):
    return set().union(*saved.values())


def in_form(editor):
    return editor.form and getattr(editor.form, "form", editor.form).value


class Person:
    """Each action returns the message that the browser sent, so that it can be sent twice."""

    def __init__(self, folder, rng, marks):
        self.ws, self.rng, self.marks = dq.Workspace(folder), rng, marks
        self.bench = dq.workbench(self.ws)
        self.chose_to_remove = set()
        self.asked = {}
        """For each notice, what was on disk when it appeared."""

    def button(self, *labels):
        found = [each for each in visible(self.bench) if getattr(each, "description", None) in labels]
        return found[-1].click if found else None

    def notices(self):
        return [each for each in visible(self.bench) if isinstance(each, NoticeBar) and each.text]

    def note_questions(self):
        for bar in self.notices():
            self.asked.setdefault((id(bar), bar.value), on_disk(self.ws))

    def remove_from(self, table):
        if table.rows:
            row = self.rng.choice(table.rows)
            self.chose_to_remove |= set(_MARK.findall(repr(row.item)))
            action = "delete" if "delete" in table._actions else "remove"
            return lambda: table.act(action, table.key_of(row))
        return None

    def add_rule(self):
        screen = self.bench.go_to("Rules")
        if screen.pages.current is screen.listing:
            screen._start(r.unique(next(self.marks)))
            return self.button("Add rule") if self.rng.random() < 0.7 else None
        return None

    def delete_rule(self):
        screen = self.bench.go_to("Rules")
        return self.remove_from(screen.listing.table) if screen.pages.current is screen.listing else None

    def subscribe(self):
        editor = self.bench.go_to("Monitor").subscriptions
        if editor.form is None:
            editor.add_button.click()
            fill(editor, "Recipients", [f"{next(self.marks)}@example.com"])
        return self.button("Add") if self.rng.random() < 0.5 else None

    def unsubscribe(self):
        return self.remove_from(self.bench.go_to("Monitor").subscriptions.table)

    def contacts(self):
        screen = self.bench.go_to("Alerts")
        screen.tabs.choose("Contacts")
        return screen.contacts

    def add_contact(self):
        editor = self.contacts()
        editor.cancel(), editor.add_button.click()
        fill(editor, "Name", self.rng.choice(["ops", "finance"]))
        fill(editor, "Email", f"{next(self.marks)}@example.com")
        return self.button("Add")

    def remove_contact(self):
        return self.remove_from(self.contacts().table)

    def rename(self):
        fill(self.bench.go_to("Monitor"), "Name", self.rng.choice(["one", "two", "three"]))

    def switch(self):
        if names := self.ws.names(dq.Monitor):
            self.bench._monitors.write(self.rng.choice(names))

    def delete_monitor(self):
        self.bench.go_to("Monitor")
        return self.button("Delete")

    def wait(self):
        self.bench.catch_up()

    def save(self):
        if self.rng.random() < 0.5:
            self.bench.go_to("Monitor")
        return self.button("Save", "Save monitor")

    def answer(self):
        if bars := [each for each in self.notices() if each._offers.keys() - {"Run it now"}]:
            bar = self.rng.choice(bars)
            label, said = self.rng.choice(sorted(bar._offers.keys() - {"Run it now"})), str(bar._said)
            if label in _DESTRUCTIVE:
                # Only what was in the file that the question named, when it was asked.
                then = self.asked[id(bar), bar.value]
                self.allowed = all_of({name: then[name] for name in then if name in bar.text})
            return lambda: bar._clicked(label, said)
        return None


ACTIONS = {
    Person.add_rule: 4, Person.delete_rule: 2, Person.subscribe: 2, Person.unsubscribe: 1, Person.save: 7,
    Person.add_contact: 1, Person.remove_contact: 0.5, Person.rename: 0.7, Person.switch: 1.5,
    Person.delete_monitor: 0.5, Person.wait: 1, Person.answer: 5,
}  # fmt: skip


@pytest.mark.parametrize("seed", [0, *(pytest.param(n, marks=pytest.mark.slow) for n in range(1, 12))])
def test_no_saved_edit_is_lost_without_a_question(here, seed):
    rng, marks = random.Random(seed), (f"mark{n}" for n in itertools.count())
    ws = dq.Workspace("quality")
    for name in ("one", "two"):
        ws.save(dq.Monitor(name, rules=[r.unique("id", name=next(marks)) for _ in range(3)]))
    people, saves = [Person("quality", rng, marks) for _ in range(2)], 0

    for step in range(STEPS):
        person, (action,) = rng.choice(people), rng.choices(list(ACTIONS), list(ACTIONS.values()))
        if any(bar._offers for bar in person.notices()) and rng.random() < 0.5:
            action = Person.answer
        before, bench, person.allowed = on_disk(ws), person.bench, set()
        where = f"step {step}, {action.__name__}"
        if click := action(person):
            typed = set(_MARK.findall(repr([bench.monitor, *map(in_form, bench.session.forms)])))
            click()
            once = on_disk(ws), bench.monitor
            if rng.random() < 0.4:
                click()
                assert (on_disk(ws), bench.monitor) == once, where
            if action is Person.save and any(bar.text.startswith("Saved ") for bar in person.notices()):
                saves += before != on_disk(ws)
                assert typed <= on_disk(ws)[bench.monitor.name], where
        person.note_questions()

        lost = all_of(before) - all_of(on_disk(ws))
        assert lost <= person.chose_to_remove | person.allowed, where
        assert not re.search(r"\w+Error\b", markup(bench)), where
        said = " ".join(bar.text for bar in person.notices())
        assert not (said.startswith("Saved ") and bench.session.changed), where
    assert saves >= 3
