"""Finding lines of text in whole images."""
