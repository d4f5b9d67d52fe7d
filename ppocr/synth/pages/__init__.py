"""Synthetic pages, with every line outlined, to train a detector on."""
