"""From text to ids: the analyzer, the vocabulary and encoded corpora."""
