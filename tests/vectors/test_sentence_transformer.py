import json

import numpy as np
import pytest

from firth import InputError
from firth.vectors.encoders import as_encoder, stored_encoder
from firth.vectors.sentence_layout import POOLINGS
from teachers import write_teacher

library = pytest.importorskip("sentence_transformers")
pytestmark = pytest.mark.filterwarnings("ignore::firth.FirthWarning")

TEXTS = ["The red fox ran.", "Owls", "A river runs under the old bridge, and on. " * 9, " A fox "]
PROMPTED = {"prompts": {"query": "a red river "}, "default_prompt_name": "query"}


def assert_as_the_library(folder):
    expected = library.SentenceTransformer(str(folder), device="cpu").encode(TEXTS)
    np.testing.assert_allclose(as_encoder(folder).transform(TEXTS), expected, atol=1e-4)


@pytest.mark.parametrize("pools_prompt", [True, False])
def test_every_pooling_is_that_of_sentence_transformers(tmp_path, pools_prompt):
    pooling = {f"pooling_mode_{flag}": True for flag in POOLINGS.values()}
    pooling["include_prompt"] = pools_prompt
    write_teacher(tmp_path, TEXTS, pooling=pooling, config_sentence_transformers=PROMPTED)
    assert_as_the_library(tmp_path)


def test_dense_layers_lower_case_and_normalizing_are_too(tmp_path):
    import torch
    from safetensors.torch import save_file

    dense = {"in_features": 32, "out_features": 5, "bias": True}
    files = {
        "modules": {"Dense": "2_Dense", "Normalize": "3_Normalize"},
        "2_Dense/config": dense | {"activation_function": "torch.nn.modules.activation.Tanh"},
        "sentence_bert_config": {"max_seq_length": 12, "do_lower_case": True},
    }
    write_teacher(tmp_path, TEXTS, "unigram", **files)
    weights = {"linear.weight": torch.randn(5, 32), "linear.bias": torch.randn(5)}
    save_file(weights, tmp_path / "2_Dense/model.safetensors")
    assert_as_the_library(tmp_path)
    encoder = as_encoder(tmp_path)
    assert encoder.transform([]).shape == (0, 5)
    assert not encoder.transform([" "]).any()
    assert stored_encoder(encoder) is None


def test_a_module_that_firth_cannot_run_is_named(tmp_path):
    write_teacher(tmp_path, TEXTS)
    modules = json.loads((tmp_path / "modules.json").read_text())
    (tmp_path / "modules.json").write_text(json.dumps([*modules, {"type": "custom.LSTM"}]))
    with pytest.raises(InputError, match=r"module LSTM.*pass that object"):
        as_encoder(tmp_path)
