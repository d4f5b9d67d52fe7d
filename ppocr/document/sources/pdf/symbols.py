"""The characters of the Symbol and Wingdings fonts, which word processors map to U+F000 plus the character code."""

_PRIVATE_USE_OFFSET = 0xF000


def _build_table(runs: dict[int, str]) -> dict[str, str]:
    """`runs` maps a character code to the characters at that code and the following ones."""
    return {
        chr(_PRIVATE_USE_OFFSET + code): text for first, run in runs.items() for code, text in enumerate(run, first)
    }


_SYMBOL = _build_table(
    {
        0x21: "!∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_",
        0x61: "αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼",
        0xA2: "′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…",
        0xC4: "⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑",
        0xF1: "⟩∫",
    }
)
_WINGDINGS = _build_table({0x6F: "☐", 0x78: "☒", 0xA8: "☐", 0xDF: "←→↑↓", 0xFB: "✗✓☒☑"})


def find_symbol_table(font_name: str) -> dict[str, str]:
    """Return the Unicode character for each private-use character of the font that has a known one."""
    family = font_name.lower().partition("-")[0].partition(",")[0]
    return {"symbol": _SYMBOL, "symbolmt": _SYMBOL, "wingdings": _WINGDINGS}.get(family, {})
