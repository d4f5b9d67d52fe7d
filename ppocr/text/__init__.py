"""Dictionaries, decoders and metrics."""
