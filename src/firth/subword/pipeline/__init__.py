"""The compiled steps that take a block of texts to ids, and the programs that run them."""
