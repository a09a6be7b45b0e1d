"""Stop words."""

from collections.abc import Iterable

from firth.errors import InputError
from firth.text.languages import NAMES, function_words, is_language, language_code

StopWords = str | Iterable[str] | None

# Words that a query may need, but that say nothing of a text's subject, and what apostrophes leave.
_MORE_ENGLISH = """
    above across after again against almost along already always am among another around before
    behind below between beyond down during even ever every few further herself himself however
    itself just least less many may more most much myself neither never none now off often once one
    only others out over own per quite rather said same say says several since still themselves
    therefore though through throughout thus too toward towards two under unless until up us via
    well whereas within without yet yourself
    s t d m ll re ve don doesn didn isn aren wasn weren hasn haven couldn wouldn shouldn
    i'm i've i'd i'll you're you've you'd you'll he's she's it's we're we've they're they've that's
    there's what's who's let's isn't aren't wasn't weren't hasn't haven't hadn't don't doesn't
    didn't can't cannot couldn't won't wouldn't shouldn't
"""
_LONG = "-long"


def stop_list(language: str, long: bool = False) -> frozenset[str]:
    """A language's function words. The long list adds other words that say nothing of a subject."""
    words = function_words().get(language, frozenset())
    if not long:
        return words
    if language == "en":
        return words.union(_MORE_ENGLISH.split())
    import stopwordsiso

    return words | stopwordsiso.stopwords(language)


def names_stop_list(name: str) -> bool:
    """Whether this is `none`, or a language with or without `-long`."""
    return name == "none" or is_language(name.removesuffix(_LONG))


def stop_set(stop_words: StopWords) -> frozenset[str]:
    """Validate a `stop_words` setting."""
    if stop_words is None or (isinstance(stop_words, str) and stop_words == "none"):
        return frozenset()
    if isinstance(stop_words, str) and names_stop_list(stop_words):
        language = language_code(stop_words.removesuffix(_LONG))
        if listed := stop_list(language, stop_words.endswith(_LONG)):
            return listed
        raise InputError(f"firth has no stop words for {NAMES[language]}: give a list of them")
    if not isinstance(stop_words, str) and isinstance(stop_words, Iterable):
        words = list(stop_words)
        if all(isinstance(word, str) for word in words):
            return frozenset(words)
    raise InputError(
        "stop_words must be none, a language such as english or english-long, or a list of words, "
        f"not {stop_words!r}"
    )
