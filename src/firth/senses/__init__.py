"""Word senses: WordNet, disambiguation, and vectors made from or fitted to a dictionary."""
