"""Checking the strings that a caller passed, before any kernel reads them."""

from collections.abc import Iterable

from firth.core.strings import Strings


def has_columns(item: object) -> bool:
    """Iterating a table may give the names of its columns, which would pass for words."""
    return hasattr(type(item), "columns")


def as_list(words: Iterable[str]) -> list[str]:
    if has_columns(words):
        raise TypeError(f"expected strings, not a {type(words).__name__}: choose a column")
    return list(words)


def as_strings(words: Iterable[str]) -> list[str]:
    """A caller's strings as a list, or a TypeError that says what was found in their place."""
    listed = as_list(words)
    for word in listed:
        if not isinstance(word, str):
            raise TypeError(f"expected strings, not a {type(word).__name__} such as {word!r:.40}")
    return listed


def as_tuple(strings: Iterable[str]) -> tuple[str, ...]:
    """A setting that is one string or several."""
    if type(strings) is tuple and not strings:  # The default, which every short call passes.
        return ()
    return (strings,) if isinstance(strings, str) else tuple(as_strings(strings))


def as_unicode(words: Iterable[str]) -> list[str]:
    """`as_strings`, which also refuses lone surrogates, as `Strings.encode` does."""
    listed = as_strings(words)
    try:
        "".join(listed).encode()
    except UnicodeEncodeError:
        Strings.encode(listed)
    return listed
