"""The compiled steps that take a block of texts to ids, and the workers that run them."""
