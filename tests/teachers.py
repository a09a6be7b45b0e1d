"""Tiny sentence transformers with random weights, in the layout of sentence-transformers."""

import json

import firth


def write_teacher(folder, texts, model="wordpiece", pooling=None, **files):
    """`files` are more JSON files, by name."""
    import torch
    import transformers

    torch.manual_seed(0)
    special = ["[PAD]", "[UNK]", "[CLS]", "[SEP]"]
    settings = {"special_tokens": special, "unknown_token": "[UNK]", "template": "[CLS] $A [SEP]"}
    size = 420 if model == "bpe" else 160
    tokenizer = firth.Tokenizer.train(texts, model, size, **settings, byte_fallback=False)
    sizes = {"hidden_size": 32, "num_hidden_layers": 1, "intermediate_size": 32}
    config = transformers.BertConfig(
        vocab_size=tokenizer.vocab_size, num_attention_heads=2, **sizes
    )
    network = transformers.BertModel(config)
    network.embeddings.word_embeddings.weight.data *= 20  # So that words outweigh their positions.
    network.save_pretrained(folder)
    tokenizer.save(folder / "tokenizer.json")
    kinds = {"Transformer": "", "Pooling": "1_Pooling"} | files.pop("modules", {})
    files = {
        "modules": [
            {
                "idx": at,
                "name": str(at),
                "path": path,
                "type": f"sentence_transformers.models.{kind}",
            }
            for at, (kind, path) in enumerate(kinds.items())
        ],
        "tokenizer_config": {
            "tokenizer_class": "PreTrainedTokenizerFast",
            "pad_token": "[PAD]",
            "sep_token": "[SEP]",
        },
        "sentence_bert_config": {"max_seq_length": 40},
        "1_Pooling/config": {
            "word_embedding_dimension": 32,
            **(pooling or {"pooling_mode": "mean"}),
        },
    } | files
    for name, content in files.items():
        (file := folder / f"{name}.json").parent.mkdir(exist_ok=True)
        file.write_text(json.dumps(content))
    return folder
