"""Learning BPE, WordPiece and Unigram vocabularies."""
