"""Compiling and running users' regular expressions, within limits of depth, size and time."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import regex

from firth.core.unicode import compile_pattern
from firth.core.workers import available_cores
from firth.errors import InputError

MAX_DEPTH = 100
MAX_COPIES = 500_000
"""The regex library writes out what a repeat must match, so repeats within repeats multiply."""
MATCH_SECONDS = 3.0
_SECONDS_A_CHARACTER = 1e-6
_LEAST_PROGRESS = 1000

_ESCAPE = r"\\[pPN]\{[^}]*\}|\\."
_REPEAT = r"(?P<repeat>[*+?]|\{(?P<least>[\d\s]*)(?:,[\d\s]*)?\})[?+]?"
_TOKEN = rf"(?P<set>\[\^?\]?)|\(\?#(?:\\.|[^)])*\)|\(\??|{_REPEAT}|{_ESCAPE}|."
_PLAIN_TOKEN = re.compile(_TOKEN, re.DOTALL)
_VERBOSE_TOKEN = re.compile(rf"\s+|#[^\n]*|{_TOKEN}", re.DOTALL)
_VERBOSE_FLAG = re.compile(r"\(\?\w*x")
_SET_TOKEN = re.compile(r"\[:\^?\w+:\]|\[\^?\]?|\\.|.", re.DOTALL)


class PatternError(InputError):
    """A regular expression is invalid or past a limit. `problem` says which, as a predicate."""

    def __init__(self, pattern: str, problem: str) -> None:
        super().__init__(pattern, problem)
        self.problem = problem

    def __str__(self) -> str:
        return f"the pattern {self.args[0]!r:.80} {self.problem}"


def checked_pattern(pattern: str) -> regex.Pattern[str]:
    """`compile_pattern` for a pattern from a user or a file."""
    _check_size(pattern)
    try:
        return compile_pattern(pattern)
    except RecursionError:
        problem = "is nested too deeply"
    except (regex.error, OverflowError, ValueError, KeyError) as error:
        problem = f"is invalid: {getattr(error, 'msg', error)}"
    # Raised out here, it holds no deep traceback, which Dask would fail to pickle.
    raise PatternError(pattern, problem)


@contextmanager
def backtracking_limit(pattern: str, characters: int) -> Iterator[float]:
    """Yield the `timeout` for finding a match in so many characters, and report its expiry."""
    # The library counts the processor time of all threads together.
    seconds = MATCH_SECONDS * (1 + available_cores() / 8) + characters * _SECONDS_A_CHARACTER
    try:
        yield seconds
    except TimeoutError:
        raise PatternError(
            pattern,
            f"took over {seconds:.0f} seconds at one place in a text: remove repeats within "
            "repeats, or what needs backtracking, such as back-references and look-behind",
        ) from None


def match_spans(pattern: regex.Pattern[str], text: str, seconds: float) -> list[tuple[int, int]]:
    """The matches that are not empty. `seconds` starts again for as long as they keep coming."""
    spans: list[tuple[int, int]] = []
    start = 0
    while True:
        try:
            spans += (m.span() for m in pattern.finditer(text, start, timeout=seconds) if m[0])
            return spans
        except TimeoutError:
            if not spans or spans[-1][1] < start + _LEAST_PROGRESS:
                raise
            start = spans[-1][1]


def end_of_set(pattern: str, start: int) -> int | None:
    """The position after the set that opens at `start`, which may hold sets."""
    depth = 0
    for token in _SET_TOKEN.finditer(pattern, start):
        depth += (token[0][0] == "[" and not token[0].endswith(":]")) - (token[0] == "]")
        if depth == 0:
            return token.end()
    return None


def _check_size(pattern: str) -> None:
    """Measure what the library would write out, before it runs out of memory in doing so."""
    is_verbose = bool(_VERBOSE_FLAG.search(pattern))
    tokens = _VERBOSE_TOKEN if is_verbose else _PLAIN_TOKEN
    group_starts: list[int] = []
    at = size = copies = operand = 0
    while token := tokens.match(pattern, at):
        text, at = token[0], token.end()
        if text.startswith("(?#") or (is_verbose and (text.isspace() or text[0] == "#")):
            continue
        if token["repeat"]:
            least = "1" if text[0] == "+" else "".join((token["least"] or "").split())
            added = operand * int(least.lstrip("0")[:12] or 0)
            size, copies, operand = size + added, copies + added, operand + added
        elif text[0] == "(":
            group_starts.append(size)
        elif text == ")" and group_starts:
            size += 1
            operand = size - group_starts.pop()
        else:
            if token["set"]:
                at = end_of_set(pattern, token.start()) or len(pattern)
            operand = at - token.start()
            size += operand
        if len(group_starts) > MAX_DEPTH:
            raise PatternError(pattern, f"has groups nested more than {MAX_DEPTH} deep")
        if copies > MAX_COPIES:
            raise PatternError(
                pattern, f"has repeats that expand it by over {MAX_COPIES:,} characters"
            )
