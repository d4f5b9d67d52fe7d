"""Whole images and PDFs: finding their lines, reading them and putting them in order; and the forms of output."""
