"""firth takes raw text to tokens, word vectors and answers."""

import lazy_loader

__version__ = "0.2.0"

# The names in `__init__.pyi` load on first use, so a query or `firth --help` never pays for Numba.
_load, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> object:
    if name not in __all__:
        from firth.core.gensim_names import pointer

        if advice := pointer([name]):
            raise AttributeError(f"firth: {advice}")
    return _load(name)
