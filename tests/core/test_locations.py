import pytest

import dqkit as dq
from dqkit import rules as r
from dqkit.core.locations import Location

SIGNED = "https://h/a.csv?X-Amz-Credential=hush1&X-Amz-Signature=hush2&sig=hush3"


def test_files_databases_and_names_are_told_apart():
    files = ["a.CSV", "lake/orders/", "*.parquet", "a.jsonl.gz", "s3://b/shop.db", SIGNED]
    assert all(Location(each).is_files and not Location(each).is_database for each in files)
    assert not any(Location(each).is_files for each in ["public.orders", "postgresql://db/shop", ""])
    assert all(Location(each).is_database for each in ["postgresql://db/shop", "shop.DuckDB"])


def test_a_url_holds_only_what_is_plainly_below_it():
    lake = Location("https://h/lake?${SAS}")
    assert lake / "a.csv" == Location("https://h/lake/a.csv?${SAS}")
    assert lake.holds(lake / "ds=1/*.csv")
    assert not any(lake.holds(lake / each) for each in ["../a", "%2e%2e/a", "${HOME}", ".\t./a", "a?b", "/a"])
    assert not Location("https://h").holds(Location("https://h.example/a"))


@pytest.mark.parametrize("url", [SIGNED, "https://hush@h/a.csv", "s3://me:hush@b/a.csv"])
def test_a_secret_in_a_url_is_neither_shown_nor_saved(url):
    rule = r.references("id", url, "id")
    assert "hush" not in f"{dq.file(url)!r} {rule!r} {rule.label} {Location(url).shown}"
    with pytest.raises(dq.DefinitionError, match="never saved"):
        rule.to_data()
