"""Generated files say what the source says."""

import pytest

from tests.generate import FILES, ROOT


@pytest.mark.parametrize("path", FILES)
def test_a_generated_file_is_current(path):
    current = (ROOT / path).read_text(encoding="utf-8") == FILES[path]()
    assert current, f"{path} is out of date. Run: python -m tests.generate"
