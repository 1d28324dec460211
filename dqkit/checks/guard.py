"""`@dq.guard`: rules on what goes into a function and what comes out."""

import functools
import inspect
import warnings
from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import replace
from typing import Any, TypeVar, cast

from dqkit.checks.check import check
from dqkit.checks.policy import DEFAULT_POLICY, Policy
from dqkit.core.errors import DefinitionError, suggest_names
from dqkit.rules.files import Rules, rules_to_run

F = TypeVar("F", bound=Callable[..., Any])


class DataWarning(UserWarning):
    """A guard's rule failed in a way that its policy lets through."""


def guard(
    *,
    returns: Rules | Mapping[Any, Rules] | None = None,
    policy: Policy = DEFAULT_POLICY,
    **arguments: Rules,
) -> Callable[[F], F]:
    """Check the named arguments before each call, and the result after it. Raises `dq.Blocked`.

    For a function that returns several tables, `returns` maps their positions or keys to rules.

    >>> @dq.guard(orders=[r.unique("order_id")], returns=[r.row_count(expect="> 0")])
    ... def paid(orders): ...
    """
    checks = _Guard(arguments, returns, policy)

    def decorate(function: F) -> F:
        return cast(F, functools.wraps(function)(checks.around(function)))

    return decorate


class _Guard:
    def __init__(self, arguments: Mapping[str, Rules], returns: Any, policy: Policy) -> None:
        self._policy = policy
        self._arguments = {name: rules_to_run(rules) for name, rules in arguments.items()}
        parts = returns if isinstance(returns, Mapping) else {} if returns is None else {None: returns}
        self._returns: dict[Hashable, Rules] = {part: rules_to_run(rules) for part, rules in parts.items()}
        if not self._arguments and not self._returns:
            raise DefinitionError("Say what to check, as in @dq.guard(orders=rules, returns=rules).")

    def around(self, function: Callable[..., Any]) -> Callable[..., Any]:
        signature, called = inspect.signature(function), getattr(function, "__name__", "the function")
        for name in self._arguments:
            if name not in signature.parameters:
                hint = suggest_names(name, signature.parameters)
                raise DefinitionError(f"{called} has no argument {name!r}. {hint}")
        if inspect.isasyncgenfunction(function):
            raise DefinitionError(f"{called} is an async generator. Guard a function that it calls instead.")

        def before(args: tuple[Any, ...], keywords: dict[str, Any]) -> None:
            bound = signature.bind(*args, **keywords)
            bound.apply_defaults()
            for name, rules in self._arguments.items():
                for table in _tables(signature.parameters[name], bound.arguments[name]):
                    self._check(table, rules, f"{name}, given to {called},")

        def after(result: Any) -> Any:
            for part, rules in self._returns.items():
                what = f"The result of {called}" + ("" if part is None else f", at {part!r},")
                self._check(result if part is None else _part(result, part, called), rules, what)
            return result

        def plain(*args: Any, **keywords: Any) -> Any:
            __tracebackhide__ = True
            before(args, keywords)
            return after(function(*args, **keywords))

        def yielding(*args: Any, **keywords: Any) -> Iterator[Any]:
            before(args, keywords)
            for result in function(*args, **keywords):
                yield after(result)

        async def awaited(*args: Any, **keywords: Any) -> Any:
            before(args, keywords)
            return after(await function(*args, **keywords))

        if inspect.iscoroutinefunction(function):
            return awaited
        return yielding if inspect.isgeneratorfunction(function) else plain

    def _check(self, table: Any, rules: Rules, what: str) -> None:
        __tracebackhide__ = True
        if isinstance(table, Iterator) or hasattr(table, "read_next_batch"):
            raise DefinitionError(f"{what} can be read only once, so checking it would use it up.")
        try:
            report = check(table, rules, policy=self._policy)
        except DefinitionError as error:
            raise DefinitionError(f"{what} cannot be checked. {error}") from None
        replace(report, table=what).raise_if_blocked()
        for result in filter(self._policy.alerts, report.failures):
            warnings.warn(f"{what} fails {result.rule.label!r}: {result.message}", DataWarning, stacklevel=4)


def _tables(parameter: inspect.Parameter, given: Any) -> list[Any]:
    if parameter.kind is parameter.VAR_POSITIONAL:
        return list(given)
    if parameter.kind is parameter.VAR_KEYWORD:
        return list(given.values())
    return [] if given is None and parameter.default is None else [given]


def _part(result: Any, part: Any, called: str) -> Any:
    if isinstance(result, tuple | list | Mapping):
        try:
            return result[part]
        except (LookupError, TypeError):
            pass
    raise DefinitionError(f"{called} returned a {type(result).__name__}, which has no table at {part!r}.")
