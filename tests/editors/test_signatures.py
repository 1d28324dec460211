"""What `inspect`, `help`, Jedi and a Jupyter kernel show of the definitions."""

import inspect
import pydoc

import jedi
import pytest

import dqkit as dq
from dqkit import rules as r
from tests.generate import ROOT
from tests.generate.definitions import examples, exported, has_constructor, purpose, rule_kinds

IMPORTS = "import dqkit as dq\nfrom dqkit import rules as r\n"
OPTIONS = ["expect", "severity", "where", "by", "name", "description", "dimension", "enabled", "retain"]
each_definition = pytest.mark.parametrize(
    "definition", [*rule_kinds(), *exported()], ids=lambda d: d.call_name()
)


@pytest.fixture(autouse=True, scope="module")
def own_cache(tmp_path_factory):
    """Two workers that share Jedi's cache read each other's half-written files."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(jedi.settings, "cache_directory", str(tmp_path_factory.mktemp("jedi")))
        yield


def in_an_editor(code):
    return jedi.Script(IMPORTS + code, project=jedi.Project(ROOT), environment=jedi.InterpreterEnvironment())


def test_a_signature_has_the_kinds_own_fields_first_and_the_types_that_they_take():
    assert list(inspect.signature(r.between).parameters) == ["col", "low", "high", *OPTIONS]
    assert str(inspect.signature(r.unique)).startswith("(*cols: str | ")
    assert str(inspect.signature(dq.Fixed)) == "(normal: str, *, critical: str | None = None)"


@each_definition
def test_help_is_short_and_has_a_purpose_and_an_example_that_works(definition):
    assert purpose(definition).endswith(".")
    assert examples(definition), f"End the docstring with a line like: >>> {definition.call_name()}(...)"
    for example in examples(definition):
        assert f"{definition.call_name()}(" in example
        eval(example, {"dq": dq, "r": r})
    assert len(pydoc.render_doc(definition).splitlines()) < 70


@pytest.mark.parametrize("definition", exported(), ids=lambda each: each.call_name())
def test_jedi_sees_the_true_constructor(definition):
    name = definition.__name__
    assert has_constructor(definition), f"Make constructors.{name}Init the first base of {name}."
    (seen,) = in_an_editor(f"{definition.call_name()}(").get_signatures()
    true = inspect.signature(definition).parameters.values()
    assert [(each.name, each.kind) for each in seen.params] == [(each.name, each.kind) for each in true]


def test_jedi_offers_every_kind_and_every_public_name():
    offered = {each.name for each in in_an_editor("r.").complete() if each.type != "module"}
    assert {name for name in offered if name[0] != "_"} == {kind.kind for kind in rule_kinds()}
    lacking = set(dq.__all__) - {each.name for each in in_an_editor("dq.").complete()}
    assert not lacking, "In dqkit/__init__.pyi, import each name as `X as X`."
    assert [each.name for each in in_an_editor('r.between("a", sev').complete()] == ["severity="]


@pytest.mark.slow
def test_tab_and_shift_tab_in_a_kernel():
    from jupyter_client.manager import run_kernel

    with run_kernel() as kernel:
        kernel.execute_interactive(IMPORTS + "dq.Monitor", timeout=60)

        def tab(code):
            return kernel.complete(code, reply=True, timeout=60)["content"]["matches"]

        assert tab("r.") == [kind.kind for kind in rule_kinds()]
        assert "severity=" in tab('r.between("a", sev')
        assert "retain_days=" in tab('dq.Monitor("orders", ret')
        shown = kernel.inspect("r.between(", reply=True, timeout=60)["content"]["data"]["text/plain"]
    assert all(part in shown for part in ("low", "severity", "inclusive bounds", 'r.between("amount"'))
    assert len(shown.splitlines()) < 40
