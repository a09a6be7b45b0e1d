"""Stop words."""

from collections.abc import Iterable

from firth.core.errors import InputError

StopWords = str | Iterable[str] | None

# Articles, pronouns, auxiliaries, conjunctions, common prepositions and question words. Those that
# are often names or nouns in lower case (us, may, mine, am) are left out.
_ENGLISH = """
    a an the this that these those such each any some all both either other
    i me my we our you your he him his she her it its they them their
    is are was were be been being has have had having do does did
    can could will would shall should might must
    and or but nor if then than so as because while although whether not no
    of in on at by for from to with into onto upon about
    what which who whom whose when where why how there here also very
"""
ENGLISH = frozenset(_ENGLISH.split())


def stop_set(stop_words: StopWords) -> frozenset[str]:
    """Validate a `stop_words` setting."""
    if stop_words is None or (isinstance(stop_words, str) and stop_words == "none"):
        return frozenset()
    if isinstance(stop_words, str) and stop_words == "english":
        return ENGLISH
    if not isinstance(stop_words, str) and isinstance(stop_words, Iterable):
        words = list(stop_words)
        if all(isinstance(word, str) for word in words):
            return frozenset(word.lower() for word in words)
    raise InputError(f"stop_words must be 'english', None or a list of words, not {stop_words!r}")
