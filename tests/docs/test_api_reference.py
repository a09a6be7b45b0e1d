from api_reference import PAGE, reference


def test_the_api_reference_is_current():
    assert PAGE.read_text("utf-8") == reference(), "run `python tests/api_reference.py`"
