"""PaddleOCR's scripts and flags, the hubserving protocol, and its model format."""
