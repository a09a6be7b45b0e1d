"""An autoencoder: a narrow tanh layer, trained so that a wider network can rebuild its input."""

from typing import Any

import numpy as np

from firth.arrays import Array
from firth.core.pytorch import torch_session

_BATCH_ROWS = 128
_EPOCHS = 5
_MIN_STEPS = 1000
_RATE = 0.01


def train_encoder(rows: Any, dim: int, seed: int) -> tuple[Array, Array]:
    """The weights and biases that take dense or sparse rows to their code, before the tanh."""
    count, width = rows.shape
    mean = np.asarray(rows.mean(0)).ravel()
    steps = max(_MIN_STEPS, _EPOCHS * count // _BATCH_ROWS)
    random = np.random.default_rng(seed)

    def batch() -> Array:
        drawn = rows[random.integers(count, size=_BATCH_ROWS)]
        centred: Array = (drawn.toarray() if hasattr(drawn, "toarray") else drawn) - mean
        return centred

    # Rows come out at about length 1, however many columns there are.
    scale = float(np.sqrt(np.mean([np.square(batch()).sum(1) for _ in range(8)]))) or 1.0
    with torch_session(1, seed) as torch:  # The steps are too small to share among threads.
        nn, hidden = torch.nn, max(64, 2 * dim)
        encoder, direct = nn.Linear(width, dim), nn.Linear(dim, width)
        curved = nn.Sequential(nn.Linear(dim, hidden), nn.Tanh(), nn.Linear(hidden, width))
        parameters = nn.ModuleList([encoder, direct, curved]).parameters()
        optimizer = torch.optim.Adam(parameters, _RATE, fused=True)
        for step in range(steps):
            optimizer.param_groups[0]["lr"] = _RATE * (1 - step / steps)
            inputs = torch.from_numpy((batch() / scale).astype(np.float32))
            code = encoder(inputs).tanh()
            optimizer.zero_grad()
            (direct(code) + curved(code) - inputs).square().sum(1).mean().backward()
            optimizer.step()
    weights = encoder.weight.detach().numpy() / scale
    return weights, encoder.bias.detach().numpy() - weights @ mean
