"""`threads` reaches BLAS, and BLAS gets its own setting back."""

import numpy as np
import pytest
import scipy.linalg  # noqa: F401  Its BLAS must be loaded before the fixture sets it.
from threadpoolctl import threadpool_info, threadpool_limits

import firth
from firth.core.thread_limits import allowed_threads, limited_blas, limited_threads
from firth.vectors.align import align


def blas_threads():
    """Of NumPy's and SciPy's; other tests may load more libraries, such as PyTorch's."""
    pools = [pool for pool in threadpool_info() if pool["user_api"] == "blas"]
    return {pool["num_threads"] for pool in pools if "scipy" in pool["prefix"]}


@pytest.fixture(autouse=True)
def three_threads():
    with threadpool_limits(3, "blas"):
        if blas_threads() != {3}:
            pytest.skip("NumPy uses the system's BLAS")
        yield
        assert blas_threads() == {3}


def test_limits_that_overlap_restore_the_original():
    first, second = limited_blas(1, scipy=True), limited_blas(2, scipy=True)
    first.__enter__(), second.__enter__()
    assert blas_threads() == {1}
    first.__exit__(None, None, None)
    assert blas_threads() == {2}
    second.__exit__(None, None, None)


def test_no_setting_keeps_the_outer_limit():
    with limited_threads(1, scipy=True), limited_threads(None):
        assert (allowed_threads(), blas_threads()) == (1, {1})


@pytest.mark.parametrize(
    ("inner", "call"),
    [
        ("vectors.neighbours._score", lambda v, _: v.most_similar("w0", threads=1)),
        ("vectors.neighbours._score", lambda v, _: v.most_similar_batch(["w0"], threads=1)),
        ("vectors.neighbours._score", lambda v, _: v.analogy("w0", "w1", "w2", threads=1)),
        ("vectors.align._cosines", lambda v, _: align(v, v, threads=1).translate("w0")),
        ("vectors.reduce.ReductionProblem", lambda v, _: firth.Reduction(threads=1).fit(v)),
        ("evaluate.scoring._compare", lambda v, on: firth.evaluate_vectors(v, on, threads=1)),
    ],
)
def test_the_setting_reaches_the_work(inner, call, monkeypatch, tmp_path):
    from pkgutil import resolve_name

    vectors = firth.Vectors([f"w{n}" for n in range(30)], np.random.default_rng(0).random((30, 4)))
    (pairs := tmp_path / "pairs.txt").write_text("".join(f"w0 w{n} {n}\n" for n in range(1, 20)))
    seen, original = set(), resolve_name(f"firth.{inner}")

    def watched(*arguments):
        seen.add((allowed_threads(), min(blas_threads())))
        return original(*arguments)

    monkeypatch.setattr(f"firth.{inner}", watched)
    call(vectors, pairs)
    assert seen == {(1, 1)}
