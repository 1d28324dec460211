"""The webhook message, against the field names and JSON types of DataWorks' documented sample."""

import pytest

import dqkit as dq
from dqkit import rules as r

NUMBER = (int, float)
TEXTS = """property tableName comment templateName checkerName op actualExpression externalId timeCost trend
    externalType matchExpression projectName dateType criticalThreshold ruleName MethodName whereCondition
    taskId"""
INTEGERS = """blockType checkResultStatus ruleId bizDate checkResult checkerType beginTime checkerId endTime
    entityId templateId id"""
SAMPLE_VALUE = {"discreteProperty": (str,), "bizDate": (str,), "value": NUMBER}
RULE_CHECK = {
    **dict.fromkeys(TEXTS.split(), (str,)),
    **dict.fromkeys(INTEGERS.split(), (int,)),
    **dict.fromkeys(["fixedCheck", "isPrediction", "discreteCheck", "open"], (bool,)),
    **dict.fromkeys(["upperValue", "lowerValue", "expectValue"], NUMBER),
    "warningThreshold": (float,),
    "referenceValue": [SAMPLE_VALUE | {"singleCheckResult": (int,), "threshold": (float,)}],
    "sampleValue": [SAMPLE_VALUE],
}
MESSAGE = {
    **dict.fromkeys(["detailUrl", "datasourceName", "engineTypeName", "projectName"], (str,)),
    "dqcEntityQuality": {
        **dict.fromkeys(["entityName", "actualExpression"], (str,)),
        **dict.fromkeys(["strongRuleAlarmNum", "weakRuleAlarmNum"], (int,)),
    },
    "ruleChecks": [RULE_CHECK],
}
MARCH_8 = 1_772_928_000_000


def assert_shaped(value, shape, name=""):
    if isinstance(shape, dict):
        assert set(value) - {"dqkit"} == set(shape)
        for key in shape:
            assert_shaped(value[key], shape[key], key)
    elif isinstance(shape, list):
        assert value, name
        for each in value:
            assert_shaped(each, shape[0])
    else:
        assert type(value) in shape, name


@pytest.fixture
def message(desk, serve):
    service = serve("webhook")
    monitor = desk.monitor(
        r.max("n", expect="<= 1", name="fixed", where="n > 0", description="Why"),
        r.row_count(expect=dq.Fluctuation(["1d", "7d", "30d"], direction="drop"), name="fluctuation"),
        r.mean("n", expect=dq.Dynamic(), name="dynamic", severity="weak"),
        r.sum("n", by="g", expect=dq.Fluctuation("1d"), name="grouped"),
        r.sum("n", by="g", expect="< 100", name="grouped and fixed"),
        r.max("zero", expect=dq.Fluctuation("avg_7d", critical="3 sigma"), name="infinite"),
        r.not_null("absent", name="error"),
        scope="ds=$[yyyymmdd-1]",
        subscriptions=[],
    )
    for day in range(1, 9):
        desk.run(
            f"2026-03-0{day + 1}", ds=[f"2026030{day}"] * 10, n=[1] * 10, g=["a", None] * 5, zero=[0] * 10
        )
    desk.ws.save(monitor.replace(subscriptions=[dq.Subscription("webhook", url="${HOOK_URL}")]))
    desk.run("2026-03-10", ds=["20260309"] * 2, n=[5, 500], g=["a", None], zero=[1, 1])
    (sent,) = service.accepted
    return sent


def test_every_kind_of_rule_has_the_samples_fields_and_types(message):
    assert_shaped(message, MESSAGE)
    entity = message["dqcEntityQuality"]
    assert [entity[key] for key in list(entity)[1:]] == ["ds=20260309", 6, 1]
    checks = {check["ruleName"]: check for check in message["ruleChecks"]}
    codes = ["checkerType", "checkerId", "checkResult", "blockType", "trend", "op", "MethodName"]
    assert {name: [check[code] for code in codes] for name, check in checks.items()} == {
        "fixed": [0, 9, 2, 1, "abs", "<=", "max"],
        "fluctuation": [1, 10, 2, 1, "down", "", "table_count"],
        "dynamic": [2, 0, 2, 0, "abs", "", "avg"],
        "grouped": [1, 4, 2, 1, "abs", "", "sum"],
        "grouped and fixed": [0, 9, 2, 1, "abs", "<", "sum"],
        "infinite": [1, 7, 2, 1, "abs", "", "max"],
        "error": [0, 9, -1, 1, "abs", "=", "null_value"],
    }
    assert (checks["fluctuation"]["warningThreshold"], checks["fluctuation"]["criticalThreshold"]) == (
        0.1,
        "0.5",
    )
    assert checks["fixed"]["bizDate"] == MARCH_8 + 86_400_000
    assert checks["grouped"]["referenceValue"] == [
        {
            "discreteProperty": "null",
            "value": 5,
            "bizDate": str(MARCH_8),
            "singleCheckResult": 2,
            "threshold": 99,
        },
    ]
    assert [each["value"] for each in checks["grouped"]["sampleValue"]] == [500]
