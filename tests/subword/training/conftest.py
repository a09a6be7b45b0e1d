import inspect
import json.decoder
import textwrap

import numpy as np
import pytest


@pytest.fixture(scope="session")
def texts():
    """Source code, and sentences of made-up words in three scripts."""
    random = np.random.default_rng(0)
    words = [
        "".join(random.choice(list(letters), random.integers(1, 9)))
        for letters in ["etaoinshrdluTA", "абвгдеёж", "的一是不了人我在"]
        for _ in range(300)
    ]
    random.shuffle(words)
    ranks = np.minimum(random.zipf(1.1, (1500, 12)) % len(words), len(words) - 1)
    sentences = [" ".join(words[rank] for rank in row) + ".\n" for row in ranks]
    return [*sentences, inspect.getsource(textwrap), inspect.getsource(json.decoder)]
