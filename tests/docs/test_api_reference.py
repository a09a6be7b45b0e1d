from api_reference import PAGE, TRAINING_PAGE, UNDESCRIBED, UNTYPED, reference, training_page


def test_the_api_reference_is_current():
    assert PAGE.read_text("utf-8") == reference(), "run `python tests/api_reference.py`"


def test_the_table_of_training_settings_is_current():
    page = TRAINING_PAGE.read_text("utf-8")
    assert page == training_page(), "run `python tests/api_reference.py`"


def test_every_entry_has_a_description_and_its_types():
    lines = PAGE.read_text("utf-8").splitlines()
    assert [line for line in lines if UNDESCRIBED in line or UNTYPED in line] == []
