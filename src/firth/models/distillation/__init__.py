"""Distilling a transformer into static vectors."""
