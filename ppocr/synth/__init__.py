"""Synthetic text lines."""
