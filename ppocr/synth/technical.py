"""Text that is not prose: web addresses, paths, code, long numbers, formulas, and the furniture of forms."""

import string
import unicodedata
from collections.abc import Callable
from random import Random

from ppocr.synth import figures
from ppocr.synth.faces import NOTDEF

SampleWord = Callable[[Random], str]

_SUPER, _SUB = str.maketrans("0123456789+-n", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻ⁿ"), str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_GREEK = "ααββγδΔΔεζηθικλλμμνξππρσστυφχψωΩΓΘΛΞΠΣΦΨ∑∆"
_ROMAN, _CIRCLED = "ⅠⅡⅢⅣⅤⅥⅦⅧⅨⅩⅪⅫⅡⅢⅣ", "①②③④⑤⑥⑦⑧⑨⑩⑪⑫⑬⑭⑮⑯⑰⑱⑲⑳①②③④⑤"
_DOMAINS = "com com com org net cn io edu gov co.uk com.cn de dev tw".split()  # noqa: SIM905
_SUFFIXES = "txt py pdf docx xlsx html js json png jpg log exe dll c h yml tar.gz csv".split()  # noqa: SIM905
_ELEMENTS = "H H O O C C N S Na Cl Ca Fe Al K Mg Cu P Si Mn Zn Li Ni Ti Cl Al V Cr Co Ag Br".split()  # noqa: SIM905
_ACRONYMS = (  # noqa: SIM905
    "AI AI AI API API UI GUI CLI CI ID IP IO I/O IT IDE URI URL ASCII ANSI ISO IEEE IBM PCI PCIe HDMI SCSI BIOS MIDI "
    "DPI KPI CPI ROI BMI MRI FBI VIP PIN SIM IoT iOS Wi-Fi KiB MiB GiB II III VI VII XI SQL HTML XML TLS mL dL mol"
).split()
_UNITS = (  # noqa: SIM905
    "μm \u00b5g μL μF μs μmol/L mmol/L mg/dL g/L U/L IU/mL Ω kΩ MΩ m² m³ cm² km² ㎡ m/s² kg/m³ ℃ ℃ °C °F ℉ ° % ‰ "
    "kPa kW·h N·m MHz dB lx fL min mm"
).split()
_OPERATORS = "= = == != += -> => < > <= >= + - * / % && || | & :: := << ^".split()  # noqa: SIM905
_INITIALS = ["", *"bpmfdtnlgkhjqxrzcsyw", "zh", "ch", "sh"]
_FINALS = "a o e i i u u ü ai ei ui ao ou iu ie üe an en in un ang eng ing ong ia iao ian uo uan".split()  # noqa: SIM905


def sample_tag(random: Random) -> str:
    """Such as v1, F10 or eth0, where only its shape tells a digit from a letter."""
    letters = "".join(random.choices(string.ascii_lowercase, k=random.choice((1, 1, 1, 2, 3))))
    return random.choice((letters, letters, letters.upper())) + random.choice((*"11110025", "10", "11", "16"))


def sample_mixed_case_term(word: SampleWord, random: Random) -> str:
    """Acronyms, product names and compounds, in which only the context may tell `l` from `I`, or `O` from `0`."""
    pick = random.choice
    acronym = "".join(random.choices(string.ascii_uppercase + "III", k=random.randint(2, 6)))
    compound = "".join(pick(_ELEMENTS) + pick(("", "", "", "2", "3")) for _ in range(random.randint(2, 3)))
    alloy = pick(_ELEMENTS) + "".join(f"-{random.randint(1, 25)}{pick(_ELEMENTS)}" for _ in range(random.randint(1, 2)))
    known = pick(_ACRONYMS)
    term = pick((known, known, known, word(random).capitalize() + known, acronym + pick("sieadx"), compound, alloy))
    before, after = (pick(("", word(random))) for _ in range(2))
    return (" " if (before + after).isascii() else pick(("", " "))).join((before, term, after)).strip()


def sample_symbols(word: SampleWord, random: Random) -> str:
    """Marks that stand alone in a cell or a line of code, rows of marks, and marks that are mistaken for others."""
    pick = random.choice
    mark, name = pick("****=#~+x"), word(random)
    amount = f"{random.randrange(10 ** random.randint(2, 8)):,}{pick(('', '.00', f'.{random.randrange(100):02}'))}"
    passport_name = "<<".join(word(random).upper() for _ in range(2)) if name.isascii() else "<" * 4
    return pick(
        (
            pick((*"---—/{}{}()[]*+=#%&?×√一二三", "};", "});", "--", "N/A")),
            mark * random.randint(3, 30),
            f"{mark * random.randint(2, 6)}{pick(('', ' '))}{name.upper()} {mark * random.randint(2, 6)}",
            pick("$$$¥€£") + pick(("", " ")) + amount,
            pick("$$$¥€£") + pick(("", " ")) + amount,
            amount,
            pick(("", "if ", "def ", f"{name}.", '== "')) + f"__{name}__" + pick(("", "", "(self):", " = ", ":")),
            f"P<{''.join(random.choices(string.ascii_uppercase + 'OOO', k=3))}{passport_name}".ljust(30, "<"),
        )
    )


def sample_address(word: SampleWord, random: Random) -> str:
    """Of a site, a mailbox, a host or a file."""
    pick = random.choice

    def sample_name() -> str:
        if random.random() < 0.15:
            return sample_tag(random)
        return word(random) + pick(("", "", "", "", str(random.randrange(100)), pick("-_.") + word(random)))

    host, file = f"{pick(('', word(random)))}{sample_name()}.{pick(_DOMAINS)}", f"{sample_name()}.{pick(_SUFFIXES)}"
    scheme = pick(("https://", "https://", "http://", "https://www.", "www.", "ftp://", ""))
    tail = pick(
        ("", "", "/", f"/{sample_name()}", f"/{file}", f"/?{word(random)[:4]}={figures.sample_code(random)}&p=1")
    )
    numeric = ".".join(str(random.randrange(256)) for _ in range(4)) + pick(("", f":{random.randrange(9999)}", "/24"))
    windows = pick("CCDE") + ":\\" + "\\".join((word(random).capitalize(), sample_name(), file)[: random.randint(1, 3)])
    unix = pick(("/", "/", "~/", "./", "../")) + "/".join(
        (word(random)[:5], sample_name(), file)[: random.randint(2, 3)]
    )
    return pick((scheme + host + tail,) * 4 + (f"{sample_name()}@{host}",) * 2 + (numeric, windows, unix, file))


def sample_source_code(word: SampleWord, random: Random) -> str:
    pick = random.choice

    def sample_name() -> str:
        a, b = word(random)[:7], word(random)[:6]
        names = a, a, f"{a}_{b}", a + b.capitalize(), f"{a}_{b}".upper(), f"_{a}", f"{a}_", f"__{a}__", pick("ijknxy")
        return pick(names)

    def sample_term(depth: int) -> str:
        if depth == 0 or random.random() < 0.35:
            return pick(
                (
                    sample_name(),
                    sample_name(),
                    str(random.randrange(pick((2, 10, 300)))),
                    pick("\"'`").join(("", sample_name(), "")),
                )
            )
        a, b, space = sample_term(depth - 1), sample_term(depth - 1), pick(("", " ", " "))
        forms = (
            f"{sample_name()}({a})",
            f"{sample_name()}[{a}]",
            f"({a}, {b})",
            f"{{{a}: {b}}}",
            f"{sample_name()}.{sample_name()}()",
        )
        return pick((*forms, *[a + space + pick(_OPERATORS) + space + b] * 3))

    start = pick(
        ("", "", "", "if ", "return ", "def ", "for ", "# ", "// ", "$ ", "@", "!", "~", "--", f"{sample_name()} = ")
    )
    return pick(
        (start + sample_term(2) + pick(("", "", ";", ";", ":", ",", " {")),) * 6
        + (f"<{sample_name()}>{sample_term(0)}</",)
    )


def sample_long_number(word: SampleWord, random: Random) -> str:
    """Amounts, accounts and serials, in which one character more or less matters."""
    pick = random.choice

    def sample_run(alphabet: str, low: int, high: int) -> str:
        text = ""
        for _ in range(random.randint(low, high)):
            text += text[-1] if text and random.random() < 0.2 else pick(alphabet)
        return text

    digits, capitals = "0011" + string.digits, string.ascii_uppercase
    whole = int(sample_run(digits, 1, 7) + "0" * pick((0, 0, 0, 2, 3, 4, 6)))
    amount = f"{whole:,}{pick(('', '', '.00', '.' + sample_run(digits, 2, 2)))}"
    amount = pick((amount,) * 5 + (amount.replace(",", ""), amount.translate(str.maketrans(",.", ".,"))))
    money = pick(("", "", "", "-", "−", "+", "$", "$", "¥", "￥", "€", "€ ", "£", "HK$", "NT$", "₩", "₹", "₽")) + amount
    return pick(
        (
            *(money, money, money, f"({amount})", amount + pick((" €", "元", "%", "¢", " ₽"))),
            "0." + "0" * random.randint(1, 5) + sample_run(digits, 1, 3),
            sample_run(digits, 4, 9),
            *[pick(("", "", "", "-")) + sample_run(digits, 1, 3) + pick("...:") + sample_run(digits, 1, 3)] * 2,
            sample_run(digits, 8, 20) + pick(("", "", "", "X")),
            sample_run(digits, 0, 4) + pick(digits + "*xlI") * random.randint(3, 8) + sample_run(digits, 0, 4),
            pick(" -").join(sample_run(digits, 4, 4) for _ in range(random.randint(2, 4))),
            f"{pick(('+86 ', '+1 ', '', '+44 '))}({sample_run(digits, 3, 3)}) "
            f"{sample_run(digits, 3, 4)}-{sample_run(digits, 4, 4)}",
            sample_run(capitals, 1, 4) + pick(("", "-", " ")) + sample_run(digits + digits + capitals, 6, 14),
            pick("-:").join(sample_run(pick((digits + "abcdef", digits + "ABCDEF")), 2, 6) for _ in range(3)),
            word(random).upper()
            + "<" * random.randint(1, 2)
            + sample_run(digits + capitals, 2, 9)
            + sample_run("<", 1, 9),
        )
    )


def sample_formula(word: SampleWord, random: Random) -> str:
    """Quantities, tolerances and laboratory results."""
    pick, number = random.choice, figures.sample_number
    value, other = (f"{10 ** random.uniform(-1, 3):.{pick((0, 1, 1, 2))}f}" for _ in range(2))
    unit, letter = pick(("", " ")) + pick(_UNITS), pick(pick((_GREEK, _GREEK, "xyabnpTRV")))
    power = pick(("2", "2", "3", "n", "-1", str(random.randint(-9, 19)))).translate(_SUPER)
    parts = (pick(_ELEMENTS) + pick(("", "2", "2", "3", "4", str(random.randint(5, 20)))) for _ in range(3))
    compound = "".join(list(parts)[: random.randint(1, 3)]).translate(_SUB) + pick(("",) * 6 + ("⁺", "⁻", "²⁺"))
    relation = pick("==≈≠≤≤≥≥<>±×÷+−→∈≡∩∪⊥∥∧∨⇒↔").join((pick(("", " ")),) * 2)
    return pick(
        (
            *(
                value + unit,
                pick("±±≤≥≈<>-~") + value + unit,
                f"{value}{pick(('±', ' ± ', '×', '~', '～'))}{other}{unit}",
            ),
            *(
                letter + relation + value + pick(("", unit)),
                letter + power + relation + pick(_GREEK + "xyz") + pick("²³₀₁₂ "),
            ),
            *(compound, compound, f"{value}×10{power}", value + pick(("", " ", unit)) + pick("↑↓")),
            *(f"{pick(_GREEK)}-{word(random)}", pick("√∫∂∠△∴∵∞½¼¾") + pick((number(random), "ABC", "x", letter))),
            f"{random.randrange(180)}°{random.randrange(60)}′{random.randrange(60)}″{pick('NSEW ')}",
        )
    )


def sample_form_field(word: SampleWord, random: Random) -> str:
    """Ticks, bullets, brackets, leaders and blanks, around words of any language."""
    pick, (a, b) = random.choice, (word(random) for _ in range(2))
    a, gap = a.capitalize(), " " if a.isascii() else pick(("", "", " "))
    page, year = random.randint(1, pick((9, 99, 400))), random.randint(1980, 2035)
    leader = pick(
        ("." * random.randint(5, 36),) * 3
        + (" ." * random.randint(4, 12), "·" * random.randint(4, 12), "…" * random.randint(2, 6))
    )
    brackets = pick(
        ("《》", "〈〉", "「」", "『』", "【】", "〔〕", "〖〗", "“”", "‘’")
        if not a.isascii()
        else ("«»", "“”", "[]", "‘’", "„“")
    )
    return pick(
        (
            *[f"{pick('□☐☑☑☒✓✔✗√○●■')}{gap}{a} {pick('□□☐☑☒✗✓○')}{gap}{b}"] * 2,
            *[f"{pick('□☑☑')}{gap}{a}{gap}{pick(('', b))}"] * 2,
            f"{pick(('', a))}{gap}{'□' * random.randint(2, 8)}",
            *[f"{pick('•·※★☆◆◇▲▼△▶■●◎♥†‡♀♂¶')}{gap}{a}{gap}{b}", f"{a}{gap}{pick('→→→←↑↓↔⇒')}{gap}{b}"],
            *[f"{pick(_CIRCLED)}{gap}{a}{pick(('', ' ' + pick(_CIRCLED) + b))}"] * 2,
            f"{a}{pick(_ROMAN)}{b}" if not a.isascii() else f"{a}{pick('®™')}",
            f"{a}{gap}{'_' * random.randint(3, 9)}{gap}{b}{pick(('', '.' if a.isascii() else '。'))}",
            pick((f"{a}{gap}{pick(_ROMAN)}", f"{pick(_ROMAN)}{pick('.、 ')}{a}", pick(_ROMAN) + gap + b)),
            *[f"{a}{pick(('', ' '))}{leader}{pick(('', ' '))}{page}"] * 2,
            f"{a}{pick(('：', '') if not gap else (': ', ' '))}{'_' * random.randint(3, 10)}{gap}{pick(('', b))}",
            *[a.join(brackets) + gap + b, a + gap + b.join(brackets)],
            f"{a}{pick(('……', '——') if not a.isascii() else ('…', '...', '—', ' — ', ' – '))}{pick(('', b))}",
            pick((f"{a}{pick('®™')} {b}", f"© {year} {a}", f"§{gap}{page}.{page % 7} {a}", f"№ {page}")),
            f"{a}〔{year}〕{page}号" if not a.isascii() else f"{a} {pick('#*†')}{page}",
            pick(("/", " / ", "|", " | ", " · ")).join(pick((str, str.upper))(w) for w in (a, b, word(random))),
            f"{a}{' ' * random.randint(3, 12)}{pick((b, figures.sample_price(random)))}",
        )
    )


def sample_pinyin(word: SampleWord, random: Random) -> str:
    def sample_syllable() -> str:
        final = random.choice(_FINALS)
        vowels = [k for k, letter in enumerate(final) if letter in "aoe"] or [len(final.rstrip("ng")) - 1]
        tone = random.choice("\u0304\u0301\u030c\u0300")
        return random.choice(_INITIALS) + final[: vowels[0] + 1] + tone + final[vowels[0] + 1 :]

    text = "".join(sample_syllable() + random.choice(("", " ", " ")) for _ in range(random.randint(1, 5)))
    return unicodedata.normalize("NFC", text.capitalize() if random.random() < 0.3 else text)


_OTHER_SCRIPTS = (
    *(range(0x3042, 0x3094), range(0x30A2, 0x30F4)),  # kana
    *(range(0xAC00, 0xD7A4, 7), range(0xAC00, 0xD7A4, 28)),  # Hangul
    *(range(0x430, 0x450), range(0x430, 0x450), range(0x410, 0x430)),  # Cyrillic
    *(range(0xE01, 0xE2F), range(0x5D0, 0x5EB), range(0xFE8F, 0xFEF5), range(0x915, 0x93A)),
)
_HOMOGLYPHS = "くしへりエカタトニハロノヘリбвгзкмнптьЗ"  # an image does not tell these from Han or Latin characters


def sample_other_script(word: SampleWord, random: Random) -> str:
    """Letters, emoji and boxes for missing glyphs, which no dictionary has, alone or beside a word."""
    if random.random() < 0.12:
        before, after = (random.choice(("", "", word(random), word(random) + " ")) for _ in range(2))
        return before + NOTDEF * random.randint(2, 6) + after  # a lone box may well be one to tick
    if random.random() < 0.15:
        return (
            word(random)
            + random.choice(("", " "))
            + chr(random.choice((0x1F600, 0x1F440, 0x1F345)) + random.randrange(60))
        )
    letters = [
        letter for letter in map(chr, random.choices(random.choice(_OTHER_SCRIPTS), k=6)) if letter not in _HOMOGLYPHS
    ]
    return random.choice(("", "", word(random) + " ")) + "".join(letters[: random.randint(2, 6)])
