"""When DuckDB gets a text file's floats as the decimals that they stand for."""

import re
from collections.abc import Iterable

from dqkit.core.schema import Column, Type

_ARITHMETIC = re.compile(r"""(?i)[\w)"]\s*[-+*%]\s*(?!from\b)[\w("]|\b(?:sum|round)\s*\(""")
_INTERPOLATES = re.compile(r"(?i)\b(?:median|mad|\w*quantile\w*|percentile\w*)\s*\(")
_BETWEEN_TERMS = re.compile(r"(?i)[,<=>]|\b(?:and|or|when|then|else|from|where)\b")
_MOST_DIGITS, _WHOLE_DIGITS = 38, 5


def needs_decimals(sql: str, columns: Iterable[Column]) -> bool:
    """Only arithmetic gains. DuckDB cuts a median of decimals short, and a long product overflows."""
    places = max((column.scale for column in columns if column.type is Type.FLOAT), default=0)
    if not places or not _ARITHMETIC.search(sql) or _INTERPOLATES.search(sql):
        return False
    factors = 1 + max(term.count("*") for term in _BETWEEN_TERMS.split(sql))
    return factors * (places + _WHOLE_DIGITS) <= _MOST_DIGITS
