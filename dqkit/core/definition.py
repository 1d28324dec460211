"""The base of everything users define: validated, frozen, and printed as the Python that rebuilds it."""

from collections.abc import Iterable, Mapping
from functools import cache
from inspect import Parameter, Signature, isfunction
from typing import TYPE_CHECKING, Any, ClassVar, Self

from pydantic import ConfigDict, ValidationError

from dqkit.core.arguments import parameter, spelled
from dqkit.core.errors import DefinitionError, suggest_names
from dqkit.core.model import Model, ModelMetaclass


class Code(str):
    """Text that prints as itself, without quotes."""

    def __repr__(self) -> str:
        return str(self)


class _Constructor(ModelMetaclass):
    def _call(cls: Any, /, *args: Any, **fields: Any) -> Any:
        names = positional_fields(cls)
        if cls.variadic and args:
            args = args if len(args) == 1 and isinstance(args[0], Iterable) else (args,)
        if len(args) > len(names):
            raise DefinitionError(
                f"{cls.call_name()} takes {', '.join(names) or 'nothing'} by position. Name the rest."
            )
        if twice := [name for name in names[: len(args)] if name in fields]:
            raise DefinitionError(f"{cls.call_name()} was given {twice[0]} twice.")
        return cls.from_arguments(dict(zip(names, args, strict=False)) | fields)

    if not TYPE_CHECKING:  # Checkers would show this in place of each definition's own constructor.
        __call__ = _call

    @property
    def __signature__(cls: Any) -> Signature:
        return Signature(
            [each.replace(annotation=Code(spelled(each.annotation))) for each in parameters(cls)]
        )

    @__signature__.setter
    def __signature__(cls, pydantics: Any) -> None:
        """pydantic's own has the types that fields keep, and takes none by position."""

    def __dir__(cls) -> list[str]:
        """`help` prints all of these, so they leave out pydantic's methods and the inherited plumbing."""
        own = [
            name for name, each in vars(cls).items() if name[0] != "_" and isfunction(each) and each.__doc__
        ]
        return sorted({"from_data", "replace", "to_data", *own})


class Definition(Model, metaclass=_Constructor):
    """A field declared with `Field(kw_only=False)` may be given by position.

    Validators raise ValueError with a sentence for the user; callers get a DefinitionError.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True, hide_input_in_errors=True)

    variadic: ClassVar[bool] = False
    """Whether the one positional field is a tuple that takes all positional arguments."""
    derived: ClassVar[tuple[str, ...]] = ()
    """Required fields that a call may leave out, since a validator can fill them in from the others."""

    @classmethod
    def call_name(cls) -> str:
        return f"dq.{cls.__name__}"

    @classmethod
    def field_order(cls) -> list[str]:
        return list(dict.fromkeys([*positional_fields(cls), *cls.model_fields]))

    @classmethod
    def from_data(cls, data: Mapping[str, Any]) -> Self:
        """The inverse of `to_data`."""
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            raise _in_plain_words(cls, error) from None

    @classmethod
    def from_arguments(cls, data: Mapping[str, Any]) -> Self | list[Self]:
        """What a call, or an item of a list in YAML, makes."""
        return cls.from_data(data)

    def to_data(self) -> dict[str, Any]:
        """Plain values for YAML or JSON, without the defaults."""
        return {name: _to_data(value) for name, value in self.given().items()}

    def given(self) -> dict[str, Any]:
        """The fields that differ from their defaults, positional ones first."""
        fields = type(self).model_fields
        values = {name: getattr(self, name) for name in (*positional_fields(type(self)), *fields)}
        return {
            name: value
            for name, value in values.items()
            if fields[name].is_required() or value != fields[name].get_default(call_default_factory=True)
        }

    def replace(self, **changes: Any) -> Self:
        """A validated copy with some of the constructor's arguments changed, by name."""
        return self.from_data(self.given() | changes)

    def short_form(self) -> Any:
        """A plain value that stands for this definition inside another, if there is one."""
        return None

    def __repr__(self) -> str:
        given = self.given()
        names = positional_fields(type(self))
        names = names if given.keys() & names[:1] else ()
        last = max((i for i, name in enumerate(names) if name in given), default=-1)
        leading = [getattr(self, name) for name in names[: last + 1]]
        arguments = [to_python(value) for value in (leading[0] if self.variadic and leading else leading)]
        arguments += [f"{name}={to_python(value)}" for name, value in given.items() if name not in names]
        return f"{self.call_name()}({', '.join(arguments)})"

    def __str__(self) -> str:
        return repr(self)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(repr(self))


@cache
def positional_fields(cls: type[Definition]) -> tuple[str, ...]:
    return tuple(name for name, field in cls.model_fields.items() if field.kw_only is False)


def parameters(cls: type[Definition]) -> list[Parameter]:
    listed = [parameter(name, cls.model_fields[name], cls.variadic) for name in cls.field_order()]
    optional = False
    for place, each in enumerate(listed):
        # Python lets no required positional parameter follow an optional one.
        follows = optional and each.kind is each.POSITIONAL_OR_KEYWORD
        if each.default is each.empty and (follows or each.name in cls.derived):
            listed[place] = each.replace(default=Code("..."))
        optional = optional or each.default is not each.empty
    return listed


def to_python(value: Any) -> str:
    """Source code for a field's value."""
    match value:
        case Definition() if (short := value.short_form()) is not None:
            return to_python(short)
        case list() | tuple():
            return f"[{', '.join(map(to_python, value))}]"
        case dict():
            return "{" + ", ".join(f"{to_python(k)}: {to_python(v)}" for k, v in value.items()) + "}"
    return repr(value)


def _to_data(value: Any) -> Any:
    match value:
        case Definition():
            short = value.short_form()
            return value.to_data() if short is None else short
        case list() | tuple():
            return [_to_data(each) for each in value]
        case str():
            return str(value)  # Without whatever a subclass carries.
        case dict():
            return {key: _to_data(each) for key, each in value.items()}
    return value


def _in_plain_words(cls: type[Definition], error: ValidationError) -> DefinitionError:
    problems: dict[str, str] = {}
    for each in error.errors(include_url=False):
        field, *inner = [str(part) for part in each["loc"]] or [""]
        if each["type"] == "extra_forbidden" and not inner:
            message = f"There is no such option. {suggest_names(field, cls.model_fields)}"
        elif each["type"] == "missing":
            message = f"{inner[-1] if inner else 'This'} is required."
        elif each["type"] == "value_error":
            cause = each["ctx"]["error"]
            field, message = field or next(iter(getattr(cause, "problems", "")), ""), str(cause)
        else:
            message = f"{inner[-1] + ': ' if inner and not inner[-1].isdigit() else ''}{each['msg']}."
        problems.setdefault(field, message)
    listed = " ".join(f"{field}: {message}" if field else message for field, message in problems.items())
    return DefinitionError(f"{cls.call_name()}: {listed}", problems)
