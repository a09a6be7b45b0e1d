import pytest


@pytest.fixture
def write(tmp_path):
    def write_file(content, name="benchmark"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content.encode())
        return tmp_path / name

    return write_file
