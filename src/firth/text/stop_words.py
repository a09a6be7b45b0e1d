"""Stop words."""

from collections.abc import Iterable

from firth.errors import InputError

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
# Words that a query may need, but that say nothing of a text's subject, and what apostrophes leave.
_MORE_ENGLISH = """
    above across after again against almost along already always am among another around before
    behind below between beyond down during even ever every few further herself himself however
    itself just least less many may more most much myself neither never none now off often once one
    only others out over own per quite rather said same say says several since still themselves
    therefore though through throughout thus too toward towards two under unless until up us via
    well whereas within without yet yourself
    s t d m ll re ve don doesn didn isn aren wasn weren hasn haven couldn wouldn shouldn
"""
LISTS = {
    "none": frozenset[str](),
    "english": frozenset(_ENGLISH.split()),
    "english-long": frozenset((_ENGLISH + _MORE_ENGLISH).split()),
}


def stop_set(stop_words: StopWords) -> frozenset[str]:
    """Validate a `stop_words` setting."""
    if stop_words is None:
        return frozenset()
    if isinstance(stop_words, str) and stop_words in LISTS:
        return LISTS[stop_words]
    if not isinstance(stop_words, str) and isinstance(stop_words, Iterable):
        words = list(stop_words)
        if all(isinstance(word, str) for word in words):
            return frozenset(word.lower() for word in words)
    raise InputError(
        f"stop_words must be {', '.join(LISTS)} or a list of words, not {stop_words!r}"
    )
