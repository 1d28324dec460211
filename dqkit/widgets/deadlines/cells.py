"""How baselines and forecasts read on the screen."""

from collections.abc import Mapping
from datetime import timedelta

from markupsafe import Markup

from dqkit.deadlines.clock import by_the_clock, rounded
from dqkit.deadlines.forecast import Forecast, Outlook
from dqkit.widgets.parts.markup import badge, stats


def status_badge(status: str) -> Markup:
    return badge(Outlook(status).looks_like, Outlook(status).label)


def signed(margin: timedelta | None) -> str:
    if margin is None:
        return ""
    return f"{'−' if margin < timedelta() else '+'}{rounded(abs(by_the_clock(margin)))}"


def figures_of(forecast: Forecast) -> Markup:
    clock, finish, bound = forecast.clock, forecast.finish, forecast.finish_p90
    shown: dict[str, object] = {"Status": status_badge(forecast.status)}
    if finish:
        shown["Finished" if forecast.done else "Forecast finish"] = clock(finish)
    if bound and not forecast.done:
        shown |= {"9 times in 10 by": clock(bound), "Chance of being on time": forecast.chance}
    shown |= {"Alert time": clock(forecast.alert_time), "Deadline": clock(forecast.deadline)}
    return stats(shown | ({"Margin": signed(forecast.margin)} if finish else {}))


def spell_due(due: str | Mapping[int, str]) -> str:
    if isinstance(due, str):
        return due
    if len(due) == 24 and all(clock == f"{hour:02}{due[0][2:]}" for hour, clock in due.items()):
        return due[0][2:]
    return ", ".join(f"{hour}={clock}" for hour, clock in due.items())
