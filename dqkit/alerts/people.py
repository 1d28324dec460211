"""The people who can be told: contacts, and who of them is on shift."""

import re
from datetime import date, datetime, timedelta
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from dqkit.core import constructors
from dqkit.core.arguments import Takes
from dqkit.core.definition import Definition
from dqkit.core.durations import Duration, parse_duration
from dqkit.core.errors import DefinitionError
from dqkit.core.periods import Moment, ZoneName, moment, zone

EMAIL = re.compile(r"[A-Za-z0-9_.+'=-]+@[A-Za-z0-9-]+(\.[A-Za-z0-9-]+)+")
PHONE = re.compile(r"\+[1-9][0-9]{7,14}")
OWNER, TASK_OWNER, SHIFT = "owner", "task_owner", "shift:"


def _email(text: str) -> str:
    if not EMAIL.fullmatch(text := text.strip()):
        raise ValueError("Write one address, like data-team@example.com.")
    return text


def _phone(text: Any) -> str:
    if not isinstance(text, str) or not PHONE.fullmatch(number := re.sub(r"[ ().-]", "", text)):
        raise ValueError("Write the number with its country code, like '+1 202 555 0100'.")
    return number


def _name(text: str) -> str:
    if not (text := text.strip()) or not text.isprintable():
        raise ValueError("Give a name of one line.")
    return text


def _contact_name(text: str) -> str:
    if text in (OWNER, TASK_OWNER) or text.startswith(SHIFT):
        raise ValueError(f"{text!r} has a meaning of its own among recipients. Choose another name.")
    return text


def _wall_time(value: Any) -> str:
    text = str(value).strip() if isinstance(value, str | date) else ""
    try:
        if datetime.fromisoformat(text).tzinfo is None:
            return text
    except ValueError:
        raise ValueError("Write a day like 2026-03-02, or a time like 2026-03-02 09:00.") from None
    raise ValueError("Leave out the offset: times are read in the schedule's time zone.")


Name = Annotated[str, Field(max_length=200), AfterValidator(_name)]
Email = Annotated[str, Field(max_length=254), AfterValidator(_email)]
WallTime = Annotated[str, BeforeValidator(_wall_time), Takes(Moment)]


class Contact(constructors.ContactInit, Definition):
    """A person or team that subscriptions, owners and shifts refer to by name.

    >>> dq.Contact("data-team", email="data-team@example.com")
    """

    name: Annotated[Name, AfterValidator(_contact_name)] = Field(
        kw_only=False, title="Name", examples=["data-team"]
    )
    email: Email | None = Field(None, title="Email", examples=["data-team@example.com"])
    phone: Annotated[str, BeforeValidator(_phone)] | None = Field(
        None, title="Phone", examples=["+1 202 555 0100"]
    )

    @model_validator(mode="after")
    def _reachable(self) -> Self:
        if not self.email and not self.phone:
            raise ValueError("Give an email address, a phone number or both.")
        return self


class Shift(constructors.ShiftInit, Definition):
    """A stretch of duty. An `end` with no time of day includes that whole day.

    >>> dq.Shift("2026-03-02", "2026-03-08", "data-team", repeat="2w")
    """

    start: WallTime = Field(kw_only=False, title="From", examples=["2026-03-02"])
    end: WallTime = Field(
        kw_only=False, title="To", description="A day is included whole.", examples=["2026-03-08"]
    )
    primary: Name = Field(kw_only=False, title="Primary")
    secondary: Name | None = Field(
        None, kw_only=False, title="Secondary", description="Told from the third alert on."
    )
    repeat: Duration | None = Field(None, title="Repeat every", examples=["2w"])

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.length <= timedelta(0):
            raise DefinitionError.of_field("end", "The shift must end after it starts.")
        if self.repeat and parse_duration(self.repeat) < self.length:
            raise DefinitionError.of_field(
                "repeat", f"The shift is longer than {self.repeat}, so it cannot repeat that often."
            )
        return self

    @property
    def length(self) -> timedelta:
        whole_day = timedelta(days=len(self.end) <= len("yyyy-mm-dd"))
        return datetime.fromisoformat(self.end) - datetime.fromisoformat(self.start) + whole_day

    def covers(self, at: datetime) -> bool:
        """By the wall clock of `at`, so a 09:00 handover stays at 09:00 when the clocks change."""
        elapsed = at.replace(tzinfo=None) - datetime.fromisoformat(self.start)
        if elapsed < timedelta(0):
            return False
        return (elapsed % parse_duration(self.repeat) if self.repeat else elapsed) < self.length


class ShiftSchedule(constructors.ShiftScheduleInit, Definition):
    """Who is on duty when. Where shifts overlap the later in the list wins, so a swap is one more shift.

    >>> dq.ShiftSchedule("on-call", [dq.Shift("2026-03-02", "2026-03-08", "data-team")])
    """

    name: Name = Field(kw_only=False, title="Name", examples=["on-call"])
    shifts: tuple[Shift, ...] = Field((), kw_only=False, max_length=5_000, title="Shifts")
    timezone: ZoneName | None = Field(None, title="Time zone", examples=["Asia/Shanghai"])

    def on_duty(self, at: Moment | None = None) -> Shift | None:
        local = moment(at, zone(self.timezone))
        return next((shift for shift in reversed(self.shifts) if shift.covers(local)), None)
