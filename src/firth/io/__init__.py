"""Streams, atomic files, storage and small tables."""
