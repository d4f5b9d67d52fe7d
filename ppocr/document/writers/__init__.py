"""Output formats of pages."""
