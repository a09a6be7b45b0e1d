"""The step that divides spans by a pattern."""

from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from itertools import accumulate

import numpy as np
import regex

from firth.core.patterns import backtracking_limit, checked_pattern
from firth.core.regex_dfa import MATCHES, RegexDfa, SpanPolicy, compile_dfa
from firth.core.regex_parser import UnsupportedPatternError
from firth.core.scanner import Spans, collect_spans, mark_spans, scan_scratch
from firth.native.jit import kernel
from firth.native.pinning import Pinned, unpin
from firth.native.runner import Scratch, ScratchFullError
from firth.subword.pipeline.block import PieceBlock, new_spans, span_count
from firth.subword.repertoire import NEVER_ASSIGNED, hide_newer, newer_points

ISOLATED = SpanPolicy(gaps=True)


class PythonSplit:
    """Divides each span with a function from its text to spans of its characters."""

    def __init__(self, divide: Callable[[str], list[list[int]]]) -> None:
        self._function = divide

    def bind(self, scratch: Scratch, source: PieceBlock) -> PieceBlock:
        return source._replace(spans=self.bind_spans(scratch, source))

    def bind_spans(self, scratch: Scratch, source: PieceBlock) -> Spans:
        spans = new_spans(scratch)
        scratch.add_python(partial(self._fill, source, spans))
        return spans

    def may_join(self, left: str, right: str) -> bool:
        """Whether a match might hold these characters one after the other."""
        return True

    def _fill(self, source: PieceBlock, target: Spans) -> None:
        starts, ends, offsets = source.spans
        rows = source.rows.counts[1]
        found: list[list[int]] = []
        counts = [0]
        for start, end in zip(starts[: offsets[rows]].tolist(), ends, strict=False):
            text = str(source.data[start:end].data, "utf-8")
            byte_at = list(accumulate(map(len, map(str.encode, text)), initial=start))
            found += [[byte_at[a], byte_at[b]] for a, b in self._function(text)] if text else []
            counts.append(len(found))
        if len(found) > len(target.starts):
            raise ScratchFullError
        target.starts[: len(found)], target.ends[: len(found)] = np.reshape(found, (-1, 2)).T
        target.offsets[: rows + 1] = np.array(counts)[offsets[: rows + 1]]


class Split(PythonSplit):
    """Divides each span by a pattern, in a kernel if the pattern can be compiled to tables."""

    def __init__(
        self, pattern: str, policy: SpanPolicy = MATCHES, keep_empty: bool = False
    ) -> None:
        super().__init__(self.divide)
        self.policy, self._keep_empty = policy, keep_empty
        self._source, self._pattern = pattern, checked_pattern(pattern)
        self._uses_properties = bool(regex.search(r"\\[pPwWdDbB]|\[:", pattern))
        self.automaton = _automaton(pattern, policy, self._uses_properties)

    def bind_spans(self, scratch: Scratch, source: PieceBlock) -> Spans:
        if not self.automaton:
            return super().bind_spans(scratch, source)
        spans = new_spans(scratch)
        scratch.add(_scan, self.automaton, source, *scan_scratch(scratch.capacity), spans)
        return spans

    def may_join(self, left: str, right: str) -> bool:
        return not self.automaton or self.automaton.may_join(left, right)

    def divide(self, text: str) -> list[list[int]]:
        spans: list[list[int]] = []
        previous = None
        with backtracking_limit(self._source, len(text)) as seconds:
            found = list(self._matches_and_gaps(text, seconds))
        for start, end, is_match in found:
            if previous is not None and spans and self.policy.joins(previous, is_match):
                spans[-1][1] = end
            elif self.policy.keeps(is_match):
                spans.append([start, end])
            previous = is_match
        return [span for span in spans if self._keep_empty or span[0] < span[1]]

    def _matches_and_gaps(self, text: str, seconds: float) -> Iterator[tuple[int, int, bool]]:
        """Matches and gaps. As in Oniguruma, no empty match comes right after another match."""
        text = hide_newer(text) if self._uses_properties else text
        at, last = 0, -1
        while at <= len(text) and (match := self._pattern.search(text, at, timeout=seconds)):
            start, end = match.span()
            if end == last:
                at += 1
                continue
            if start > max(last, 0):
                yield max(last, 0), start, False
            yield start, end, True
            at = last = end
        if max(last, 0) < len(text):
            yield max(last, 0), len(text), False


@lru_cache(maxsize=32)
def _automaton(pattern: str, policy: SpanPolicy, uses_properties: bool) -> RegexDfa | None:
    try:
        automaton = compile_dfa(pattern, policy)
    except UnsupportedPatternError:
        return None
    if uses_properties:
        automaton.classes[newer_points()] = automaton.classes[NEVER_ASSIGNED]
    return automaton


@kernel
def _scan(arguments: Pinned) -> int:
    automaton, source, marks, notes, target = unpin(arguments)
    starts, ends, offsets = source.spans
    spans = span_count(source)
    if spans:
        mark_spans(automaton, source.data, starts[:spans], ends[:spans], marks, notes)
    count = target.offsets[0] = 0
    for row in range(source.rows.counts[1]):
        if offsets[row] < offsets[row + 1]:
            start, end = starts[offsets[row]], ends[offsets[row + 1] - 1]
            count = collect_spans(marks, starts[0], start, end, target, count)
        target.offsets[row + 1] = count
    return 0
