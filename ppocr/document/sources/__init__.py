"""Images and PDF pages, with the text and vector rules that a PDF holds."""
