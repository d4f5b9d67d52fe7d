"""PDF pages: their visible text, their ruling lines, and the regions that need OCR.

`worker` runs PDFium in a child process and returns raw `records`. The other modules analyze them.
"""
