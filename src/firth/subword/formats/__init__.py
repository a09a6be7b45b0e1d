"""The files of other tokenizer libraries, and of models on the hub."""
