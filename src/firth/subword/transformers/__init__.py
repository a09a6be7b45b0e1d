"""firth as a backend of transformers' tokenizers."""
