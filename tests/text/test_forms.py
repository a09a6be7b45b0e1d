import pytest
from hypothesis import given
from hypothesis import strategies as st

from firth.core.strings import Strings
from firth.rules import word_rule
from firth.text.forms import normal_forms


@pytest.mark.parametrize("name", ["default", "cased", "whitespace", "stem"])
@given(st.lists(st.text("aZs İΣe\u0301\u00ad日", max_size=5)))
def test_forms_are_what_the_rule_gives(name, words):
    rule = word_rule(name)
    assert normal_forms(rule, Strings.encode(words)).decode() == rule.normalize(words)
