"""Write the embedded model's dictionary: python tools/build_dictionary.py Unihan_OtherMappings.txt.bz2

The Han characters are the general standard ones, Big5's common traditional ones, and those of gb2312_street.txt.
"""

import bz2
import string
from pathlib import Path

import click

from ppocr.synth.spelling import UNKNOWN
from ppocr.text.charset import Charset, is_han

DICTIONARIES = Path(__file__).parents[1] / "configs" / "dicts"
# A sign that no image tells from another, such as Greek capital alpha, is left out: see ppocr/synth/spelling.py.
SIGNS = {
    "ASCII": string.printable[:94],
    "Western European": "ÀÁÂÃÄÅÆÇÈÉÊËÌÍÎÏÐÑÒÓÔÕÖØÙÚÛÜÝÞŒŠŽŸßàáâãäåæçèéêëìíîïðñòóôõöøùúûüýþÿœšž¡¿«»„",
    "pinyin": "āǎēěīǐōǒūǔǖǘǚǜ",
    "Greek": "ΓΔΘΛΞΠΣΦΨΩαβγδεζηθικλμνξπρςστυφχψω",
    "superscripts and subscripts": "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻ⁿ₀₁₂₃₄₅₆₇₈₉",
    "numerals": "ⅠⅡⅢⅣⅤⅥⅦⅧⅨⅩⅪⅫ①②③④⑤⑥⑦⑧⑨⑩⑪⑫⑬⑭⑮⑯⑰⑱⑲⑳½¼¾〇",
    "currencies and units": "¢£¥€₩₹₽°℃℉‰㎡′″№",
    "mathematics": "±×÷≈≠≡≤≥∞√∫∂∈∩∪∠⊥∥∴∵∧∨",
    "marks": "§¶©®™†‡•·※—‘’“”…",
    "arrows, ticks and shapes": "←↑→↓↔⇒✓✗□☑☒■○●◎△▲▼▶◇◆☆★♥♀♂",
    "Chinese punctuation": "，。、：；？！（）～《》〈〉「」『』【】〔〕〖〗",
    "a character of any other script": UNKNOWN,
}


@click.command(help=__doc__)
@click.argument("mappings", type=click.Path(exists=True, path_type=Path))
def command(mappings: Path) -> None:
    han = set(filter(is_han, Charset.from_file(DICTIONARIES / "gb2312_street.txt").characters))
    with bz2.open(mappings, "rt", encoding="utf-8") as rows:
        for code, field, value in (row.strip().split("\t") for row in rows if row.startswith("U+")):
            if field == "kTGH" or (field == "kBigFive" and "A440" <= value <= "C67E"):
                han.add(chr(int(code[2:], 16)))
    charset = Charset([*"".join(SIGNS.values()), *sorted(han)])
    charset.save(DICTIONARIES / "general.txt")
    click.echo(f"{len(charset.characters):,} characters, of which {len(han):,} are Han")


if __name__ == "__main__":
    command()
