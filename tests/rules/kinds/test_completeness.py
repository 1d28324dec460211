from dqkit import rules as r
from tests.support import values


def test_completeness(load):
    data = load(id=[1, 2, 3, 4], s=["a", None, " \t", "　"])
    rules = [
        r.row_count(),
        r.not_null("id"),
        r.not_blank("s"),
        r.not_blank("id"),
        r.null_rate("s", where="id < 3"),
    ]
    assert values(data, *rules) == [4, 0, 3, 0, 0.5]
