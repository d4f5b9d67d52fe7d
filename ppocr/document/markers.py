"""The markers that start list items."""

import re

BULLETS = "•·●○◦■□▪▫◆◇♦❖➢➤►▶▸‣⁃∙✓✔★☆※\uf0a7\uf0b7\uf0d8\uf0fc\uf076\uf06e\uf06c\uf0a8"  # U+F0xx: Symbol and Wingdings
BULLET_MARKER = re.compile(rf"[{BULLETS}]\s*|[-–—*+o](?:\s+|$)")
DECIMAL_MARKER = re.compile(r"\d{1,3}[.)](?:\s+|$|(?=[A-Z\u3400-\u9fff]))")
