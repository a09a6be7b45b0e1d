"""The passage of a document that shows why it matched."""

from firth.core.strings import Strings
from firth.counts.analyzer import STOP_MARK, Analyzer, words_of

WORDS = 24
_BEFORE = 4
_MOST_CHARACTERS = 400


def snippet(text: str, query: str, analyzer: Analyzer) -> str:
    """The first run of WORDS words that has the most of the query's terms, on one line."""
    asked, block = (analyzer.rule.split(Strings.encode([part])) for part in (query, text))
    wanted = set(analyzer.terms(words_of(asked))) - {""}
    wanted = {term for term in wanted if not term.startswith(STOP_MARK)} or wanted
    terms, (data, starts, ends, _) = analyzer.terms(words_of(block)), block
    hits = [at for at, term in enumerate(terms) if term in wanted]
    best = max(hits, key=lambda at: len(wanted & {*terms[at : at + WORDS - _BEFORE]}), default=0)
    first = max(0, min(best - _BEFORE, len(terms) - WORDS))
    is_cut = first + WORDS < len(terms)
    start, end = starts[first] if first else 0, ends[first + WORDS - 1] if is_cut else len(data)
    passage = " ".join(data[start:end].tobytes().decode(errors="ignore").strip("\0").split())
    is_cut |= len(passage) > _MOST_CHARACTERS
    return "…" * (first > 0) + passage[:_MOST_CHARACTERS] + "…" * is_cut
