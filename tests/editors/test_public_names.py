"""Calls spell out their options, and what they return or raise can be named from `dq`."""

import inspect
import re
from importlib import import_module

import dqkit as dq
from tests.generate import ROOT

PUBLIC = {name: getattr(dq, name) for name in dq.__all__}
# In these the keywords are the user's own names: of tasks, of arguments, of fields or of a template's blanks.
OPEN_ENDED = {"bind", "guard", "replace", "rule", "rules", "apply_template", "plan_template"}
HINT = "Export these in dqkit/__init__.pyi."


def methods(cls):
    ours = [base for base in cls.__mro__ if base.__module__.startswith("dqkit.")]
    found = [(name, each) for base in ours for name, each in vars(base).items()]
    return [(name, each) for name, each in found if name[0] != "_" and inspect.isfunction(each)]


def functions():
    return [(name, each) for name, each in PUBLIC.items() if inspect.isfunction(each)]


def test_no_call_hides_its_options():
    classes = filter(inspect.isclass, PUBLIC.values())
    calls = [*functions(), *(method for cls in classes for method in methods(cls))]
    hiding = {name for name, each in calls if "**" in str(inspect.signature(each))}
    assert hiding - OPEN_ENDED == set()


def test_what_functions_and_the_workspace_return_is_exported():
    declared = {
        name
        for path in ROOT.glob("dqkit/**/*.py")
        for name in re.findall(r"^class (\w+)", path.read_text(), re.M)
    }
    calls = [*functions(), *methods(dq.Workspace)]
    returned = {
        word for _, each in calls for word in re.findall(r"\w+", str(each.__annotations__.get("return")))
    }
    assert (returned & declared) - set(PUBLIC) == set(), HINT


def test_every_error_is_exported():
    import_module("dqkit.alerts.channels.errors")
    errors = [dq.DqError]
    for error in errors:
        errors += error.__subclasses__()
    ours = {each.__name__ for each in errors if each.__module__.startswith("dqkit.")}
    assert {name for name in ours if name[0] != "_"} - set(PUBLIC) == set(), HINT


def test_the_deadline_plots_are_declared_as_our_figure():
    """plotly has no types, so to a checker its own figure is Any."""
    for plot in (dq.Workspace.plot_instances, dq.Workspace.plot_replay, dq.Forecast.plot):
        assert inspect.signature(plot).return_annotation == "Figure"
        assert "from dqkit.render.figures import Figure" in inspect.getsource(inspect.getmodule(plot))
