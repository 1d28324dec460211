"""The definitions that users call."""

import inspect

import dqkit as dq
from dqkit.core.constructors import NO_BASE
from dqkit.core.definition import Definition


def rule_kinds():
    """Without those that a test defines."""
    return [kind for _, kind in sorted(dq.Rule.kinds.items()) if kind.__module__.startswith("dqkit.")]


def exported():
    """The other definitions, by class name, less those that are only there to be named as a type."""
    classes = {each for name in dq.__all__ if inspect.isclass(each := getattr(dq, name))}
    called = (each for each in classes if issubclass(each, Definition) and not each.__subclasses__())
    return sorted(
        (each for each in called if each.call_name().startswith("dq.")), key=lambda each: each.__name__
    )


def has_constructor(definition):
    return NO_BASE in vars(definition).get("__orig_bases__", ())


def purpose(definition):
    """The docstring up to its example, on one line."""
    return " ".join(inspect.getdoc(definition).partition(">>> ")[0].split())


def examples(definition):
    return [line[4:] for line in inspect.getdoc(definition).splitlines() if line.startswith(">>> ")]
