"""Every kind of form is edited in random order. A fresh reading of its inputs must give what it built."""

import random

import ipywidgets as w
import pytest

import dqkit as dq
from dqkit.core.errors import DefinitionError
from dqkit.monitors import DataSource
from dqkit.widgets.forms.controls import as_parameter
from dqkit.widgets.forms.form import Form
from dqkit.widgets.parts.base import discard
from dqkit.widgets.parts.picker import Picker
from dqkit.widgets.rules.form import RuleForm
from dqkit.widgets.rules.gallery import all_templates
from dqkit.widgets.rules.nested import Nested, threshold_control
from tests.widgets.test_forms import RULES, THRESHOLDS

EDITS = 25
TEXTS = ["", "a", "3", "2.40", "20%", "60%", "< 5", "> 90", "US", "2026-03-02", "1d", "a > 1", "UTC", "06:00"]
CUSTOM = dq.SqlTemplate(
    "low", "select ${least}", parameters={"least": 1}, expect="= 0", description="Why", dimension="validity"
)
OTHERS = {
    dq.Monitor("m", table="a.csv"): "name owner table scope every timezone description retain_days enabled",
    dq.Baseline(
        "b", tasks=["t"], due="06:00"
    ): "name tasks margin priority owner days events slow_by enabled",
    dq.Subscription("email"): "",
    dq.Contact("ops", email="ops@example.com"): "",
    dq.Shift("2026-03-02", "2026-03-08", "ops"): "",
    dq.ShiftSchedule("rota"): "name timezone",
    DataSource(name="shop", connection="shop.duckdb"): "name description connection",
    CUSTOM: "",
}
ONE_OF_EACH_KIND = list({rule.kind: rule for rule in reversed(RULES)}.values())
TEMPLATES = [each for each in all_templates().values() if each.defaults or each.also][::7]


def inputs(form):
    """Each input on show, with its field."""
    for name, control in form.controls.items():
        yield control.widget, form.kind.model_fields[name]
        if isinstance(control.widget, Nested) and control.widget.kind:
            yield from inputs(control.widget.forms[control.widget.kind])


def edit(box, field, rng):
    texts = [*TEXTS, *map(str, field.examples or ())]
    if isinstance(box, Nested):
        is_metric = isinstance(box.children[0], w.Dropdown)
        box.choose(rng.choice(["sum", "row_count"] if is_metric else ["", *{t.kind: 0 for t in THRESHOLDS}]))
    elif isinstance(box, w.Checkbox):
        box.value = not box.value
    elif isinstance(box, w.Dropdown):
        box.index = rng.randrange(len(box.options))
    elif isinstance(box, Picker):
        offered = [name for name, _ in box.options] or texts[1:]
        box.value = rng.sample(offered, min(len(offered), rng.randint(0, 1 + box.many)))
    else:
        box.value = rng.choice(texts)


def on_show(form, built):
    """The definition that the inputs spell. Only fields with no input come from the one that was built."""
    fields = {name: value for name, value in built.given().items() if name not in form.controls}
    for name, control in form.controls.items():
        box, held = control.widget, getattr(built, name)
        if isinstance(box, Nested):
            assert box.kind == (held.kind if held else ""), name
            fields[name] = on_show(box.forms[box.kind], held) if box.kind else None
        elif isinstance(box, Picker) and box.many and not box.value:
            assert not held, f"{name} shows nothing, and holds {held}"
            fields[name] = held
        else:
            fields[name] = control.read()
            if fields[name] is None and name in built.given() and name != "name":
                assert f"Left empty, it is {held}" in form._hints[name].value
    return form.kind.from_data({name: value for name, value in fields.items() if value is not None})


def shake(forms, built, check, seed):
    """An edit that makes a mistake is mostly taken back, so that most steps have something to compare."""
    rng, compared = random.Random(seed), 0
    for _ in range(EDITS):
        box, field = rng.choice([each for form in forms for each in inputs(form)])
        trait = "kind" if isinstance(box, Nested) else "value"
        before = getattr(box, trait)
        edit(box, field, rng)
        if not built():
            box.choose(before) if isinstance(box, Nested) else setattr(box, trait, before)
        if built():
            check(built())
            compared += 1
    assert compared == EDITS


@pytest.mark.parametrize("start", [*ONE_OF_EACH_KIND, *TEMPLATES], ids=repr)
def test_a_rules_form(start):
    form = RuleForm(start, column="a")
    if not form.rules:
        for name, value in {
            "regex": "x",
            "values": ["x"],
            "reference": "b.csv",
            "expect": dq.Fixed("< 5"),
        }.items():
            if name in start.needs:
                form.form.update(**{name: value})

    def check(rules):
        assert on_show(form.form, rules[0]) == rules[0]
        if not isinstance(start, dq.Rule):
            columns = getattr(rules[0], start.column_field) if start.column_field else ()
            columns = [columns] if isinstance(columns, str) else columns
            try:
                as_a_batch_makes_it = start.rules(*columns, **form.options)[0]
            except DefinitionError:
                return
            assert as_a_batch_makes_it == rules[0]

    shake([form.form], lambda: form.rules, check, repr(start))
    discard(form)


@pytest.mark.parametrize("seed", range(4))
def test_a_custom_templates_form(seed):
    form = RuleForm(CUSTOM)

    def check(rules):
        (rule,), typed = rules, form.parameters.controls["p0"].read()
        assert on_show(form.form, rule) == rule.replace(name=form.form.controls["name"].read())
        assert rule.query == CUSTOM.rule(least=as_parameter(typed)).query

    shake([form.form, form.parameters], lambda: form.rules, check, seed)
    discard(form)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("start", [*THRESHOLDS[::2], *OTHERS], ids=lambda each: type(each).__name__)
def test_any_other_form(start, seed):
    controls = {"expect": threshold_control("Default threshold", None)}
    form = Form(type(start), start, fields=OTHERS.get(start, "").split() or None, controls=controls)

    def check(built):
        assert on_show(form, built) == built

    shake([form], lambda: form.value, check, seed)
    discard(form)
