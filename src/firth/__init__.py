"""firth takes raw text to tokens, word vectors and answers."""

import lazy_loader

__version__ = "0.2.0"

# The names in `__init__.pyi` load on first use, so a query or `firth --help` never pays for Numba.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
