import re
from pathlib import Path

import firth


def test_no_pattern_repeats_a_group_possessively():
    """Debian 12's Python 3.11.2 matches `(?:...)*+` wrongly, and `(?>(?:...)*)` rightly."""
    possessive = re.compile(r"\)(?:[*+?]|\{[\d,]+\})\+")
    files = Path(firth.__file__).parent.rglob("*.py")
    assert [file.name for file in files if possessive.search(file.read_text("utf-8"))] == []
