"""Render the bundled glyph atlas and its credits from the directory that install_fonts.sh fills.

python tools/build_glyphs.py FONTS
"""

import sys
from pathlib import Path

import wordfreq

from ppocr.synth.atlas import write_atlas
from ppocr.synth.fonts import BUNDLED, find_faces
from ppocr.text.charset import Charset, is_han

DICTIONARY = Path(__file__).parents[1] / "configs/dicts/general.txt"
WITH_ALL_SIGNS = "fira-sans", "source-sans-3", "liberation2"  # the other Latin faces bring Latin-1 only
# Each Chinese face, with how many of the commonest characters it brings.
CHINESE = {
    "noto-cjk": {"Noto Sans CJK SC Regular": 11000, "Noto Sans CJK SC Bold": 3000, "Noto Serif CJK SC Regular": 3000},
    "noto-cjk-extra": {"Noto Sans CJK SC Black": 1900, "Noto Serif CJK SC Black": 1900},
    "lxgw-wenkai": {"LXGW WenKai Regular": 1900},
    "smiley-sans": {"Smiley Sans Oblique": 1300},
    "ma-shan-zheng": {"Ma Shan Zheng Regular": 1300},
    "zcool-kuaile": {"ZCOOL KuaiLe Regular": 1300},
    "zcool-qingke-huangyou": {"ZCOOL QingKe HuangYou Regular": 1300},
}
LATIN = """liberation2 dseg abril-fatface anton archivo-black bangers barlow-condensed bebas-neue bitter bodoni-moda
cabin caveat chakra-petch cinzel comfortaa comic-neue courier-prime dancing-script eb-garamond exo-2 fira-sans fredoka
ibm-plex-mono inconsolata josefin-sans jost kalam kanit lato league-gothic libre-baskerville lobster montserrat nunito
oleo-script orbitron oswald overpass pacifico playfair-display poppins pt-sans-narrow rajdhani raleway righteous
russo-one share-tech-mono source-sans-3 teko titillium-web vt323 zilla-slab"""


def read_license(directory: Path) -> str:
    text = next(path for name in ("LICENSE_FONT", "copyright") if (path := directory / name).exists()).read_text(
        "utf-8"
    )
    if "open font license" not in text.lower():
        sys.exit(f"{directory} is not under the SIL Open Font License")
    return text


def main(fonts: Path) -> None:
    frequencies = dict.fromkeys(Charset.from_file(DICTIONARY).characters, 0.0)
    for word, frequency in wordfreq.get_frequency_dict("zh").items():
        for character in frequencies.keys() & set(word):
            frequencies[character] += frequency
    marks = [c for c in frequencies if not is_han(c)]
    han = sorted(frequencies.keys() - set(marks), key=lambda c: (-frequencies[c], c))
    chosen = []
    for directory, counts in CHINESE.items():
        faces = {face.name: face for face in find_faces([fonts / directory])}
        chosen += [(faces[name], sorted(marks + han[:count])) for name, count in counts.items()]
    for directory in LATIN.split():
        faces = {
            face.name: face for face in find_faces([fonts / directory]) if face.name.endswith((" Regular", " Bold"))
        }
        face_marks = marks if directory in WITH_ALL_SIGNS else [c for c in marks if c <= "\xff"]
        chosen += [(face, face_marks) for face in list(faces.values())[:6]]
    write_atlas(BUNDLED, chosen)

    notices = [
        "These glyphs are rendered from the fonts below, and are under the SIL Open Font License 1.1 as they are."
    ]
    for directory in (*CHINESE, *LATIN.split()):
        paragraphs = read_license(fonts / directory).replace("\r", "").split("\n\n")
        notices.append(f"{directory}\n" + next(p for p in paragraphs if "Copyright" in p).strip())
    terms = read_license(fonts / "lato")
    notices.append(terms[terms.index("SIL OPEN FONT LICENSE") :])
    BUNDLED.with_suffix(".txt").write_text("\n\n".join(notices), "utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
