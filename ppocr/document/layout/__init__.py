"""Layout analysis: from text lines and ruling lines to blocks in reading order."""
