"""The child process that parses and renders PDFs. It does not import NumPy, so that it starts quickly."""
