import inspect
import pickle
import re
from pathlib import Path

import pytest

import dqkit as dq

DOCS = "".join(page.read_text() for page in (Path(__file__).parents[2] / "docs").glob("*.md"))
METHODS = {name: each for name, each in vars(dq.Workspace).items() if name[0] != "_"}


def test_it_is_one_class_whose_public_names_are_all_in_the_docs(ws):
    assert dq.Workspace.__bases__ == (object,)
    assert [name for name in dir(ws) if name[0] != "_" and not re.search(rf"(ws\.|`){name}\b", DOCS)] == []


@pytest.mark.parametrize("name", METHODS)
def test_each_method_says_what_it_does_and_takes(name):
    hidden = [p.name for p in inspect.signature(METHODS[name]).parameters.values() if p.kind is p.VAR_KEYWORD]
    assert METHODS[name].__doc__ and hidden == (["parameters"] if name.endswith("_template") else [])


def test_its_methods_can_be_handed_to_another_process(ws):
    copies = pickle.loads(pickle.dumps([getattr(ws, name) for name in METHODS]))
    assert [each.__func__ for each in copies] == list(METHODS.values())
