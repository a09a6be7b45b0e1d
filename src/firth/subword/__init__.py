"""Subword tokenizers: normalizer, pre-tokenizer, model, post-processor and decoder."""
