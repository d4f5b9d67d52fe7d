"""Typed settings, PaddleOCR's -c and -o, and the component registry."""
