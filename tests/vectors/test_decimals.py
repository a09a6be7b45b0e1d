import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from firth import Vectors
from firth.vectors.formats.decimal_kernel import parse_rows
from firth.vectors.formats.decimal_writer import decimal_rows
from firth.vectors.formats.text_rows import parse_block


def random_floats(size):
    random = np.random.default_rng(0)
    any_bits = random.integers(0, 0x7F800000, size, np.uint32).view(np.float32)
    usual = random.normal(size=size) * 10.0 ** random.integers(-5, 5, size)
    powers = np.float32([*10.0 ** np.arange(-6, 7), *2.0 ** np.arange(-20, 20), 1.0001e-4, 9999])
    edges = [powers, np.nextafter(powers, 0), np.nextafter(powers, np.inf), [0, -0.0]]
    return np.concatenate([any_bits, usual, usual.round(2), *edges]).astype(np.float32)


def assert_parses_as_python(texts):
    rows = parse_block("".join(f"w {text}\n" for text in texts).encode(), 1, use_kernel=True)
    assert rows.problem is None
    assert rows.matrix.tobytes() == np.float32(list(map(float, texts))).tobytes()


@pytest.mark.parametrize("style", ["{}", "{:.6f}", "{:.5g}", "{:.9g}", "{:.18e}", "{:+.30E}"])
def test_the_kernel_reads_what_python_reads(style):
    assert_parses_as_python(list(map(style.format, random_floats(5000).tolist())))


@pytest.mark.parametrize("style", ["{!r}", "{:.15e}", "{:.14e}", "{:.40e}"])
def test_numbers_halfway_between_two_floats(style):
    low = random_floats(2000)
    halfway = (low.astype(np.float64) + np.nextafter(low, 0)) / 2
    assert_parses_as_python(list(map(style.format, halfway.tolist())))


def test_the_kernel_takes_usual_rows_itself():
    data = np.frombuffer(b"a -0.25 1e-05\nb\t3\t0.12345678901234567891 \r\n", np.uint8)
    found = parse_rows(data, 0, np.empty((2, 2), np.float32), np.empty((2, 2), np.int64))
    assert found == (2, len(data))


FIELDS = st.sampled_from(["1", "-2.5", "3e2", "1.", ".5", "1e99", "1e", "-", "nan", "é", "1_0"])
GAPS = st.sampled_from([" ", " ", " ", " ", "\n", "\n", "\t", "\r\n", " \n", "  ", ""])


@given(st.lists(st.tuples(FIELDS, GAPS).map("".join)).map("".join), st.integers(1, 2))
@example("a 1e99999999999999999999\n", 1)
@example("a 1e-99999999999999999999\nb 0.5e+1x\n", 1)
@example("a " + "9" * 400, 1)
@example("a_b 1\n_ 1_0", 1)
def test_the_kernel_changes_no_result(text, dim):
    plain, compiled = (
        parse_block(f"{text}\n".encode(), dim, use_kernel) for use_kernel in (False, True)
    )
    assert plain._replace(matrix=plain.matrix.tobytes()) == compiled._replace(
        matrix=compiled.matrix.tobytes()
    )


def test_written_numbers_are_exact_and_short():
    values = random_floats(20_000)
    vectors = Vectors(map(str, range(len(values))), values[:, None])
    texts = [line for _, lines in decimal_rows(vectors, len(values), " ") for line in lines]
    assert np.float32(list(map(float, texts))).tobytes() == values.tobytes()
    assert all(len(t.strip()) <= len(str(v)) for t, v in zip(texts, values, strict=True))
