"""Methods that learn vectors from a corpus."""
