"""Finding fonts, and choosing one that has a line's characters."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from random import Random

from ppocr.errors import InputError
from ppocr.synth.atlas import SUFFIX, read_atlas
from ppocr.synth.faces import Face, FontFace, read_faces
from ppocr.text.charset import is_han, is_in_gb2312, is_wide

BUNDLED = Path(__file__).with_name(f"bundled{SUFFIX}")
SYSTEM_DIRECTORIES = (
    "/usr/share/fonts",
    "/usr/local/share/fonts",
    "~/.fonts",
    "~/.local/share/fonts",
    "/System/Library/Fonts",
    "/Library/Fonts",
    "~/Library/Fonts",
    os.path.expandvars("%WINDIR%/Fonts"),
)
# Faces whose letters are images, and the regional twins of a simplified Chinese face.
_EXCLUDED = re.compile(
    r"symbol(?!a)|dings|dingbat|D050000L|math|weather|emoji|icon|keyboard|initials|sample|upper|csur|keyfont|sousyo"
    r"|CJK (JP|KR|HK)|Mono CJK|(UKai|UMing) (TW|HK)|Unifont-JP",
    re.IGNORECASE,
)
# Most print is set in a few plain faces, or in ones much like these.
_PLAIN = re.compile(
    r"Noto (Sans|Serif) CJK|Source Han|WenQuanYi|Sungti|UMing|Droid Sans|BabelStone|YaHei|Sim(Sun|Hei)|PingFang"
    r"|Liberation|Nimbus|Heros|Arial|Helvetica|Times|DejaVu Sans|Carlito|Roboto|Open Sans|Source Sans|Adventor|Lato"
    r"|Fandol|MiSans|PuHuiTi|HarmonyOS|OPPO Sans|vivo Sans|Mingti|TW-Sung|Termes|Caladea|DejaVu Serif|CMU Serif|Inter "
    r"|Noto (Sans|Serif) (Regular|Bold|Italic)"
)
_SCREEN = re.compile(r"UMing|Zen Hei|Sungti|SimSun|Liberation Sans Regular|Mono (Regular|Book)")
_HAND = re.compile(
    r"Caveat|Gloria|Hand\b|Handlee|Indie|Kalam|Shadows|Marck|Homemade|Reenie|Nothing You|Covered By|Architects"
    r"|Bad Script|Cedarville|Belle Aurore|Schoolbell|Neucha|Mansalva|Coming Soon|Just Me"
    r"|Seto|Yusei|Zhi Mang|Long ?Cang|Honglei|zhuokai|YRDZST|Muyao|TaYu|新叶念体|WQSFT|Iansui",
    re.IGNORECASE,
)
_SEGMENTS = re.compile(r"DSEG")
_TAIWANESE = re.compile(r"CJK TC|TW-Sung|Big5")  # they have simplified characters too, in shapes that are not the usual


def find_faces(paths: Sequence[Path] = ()) -> list[Face]:
    """The faces in font files, directories and glyph atlases; by default, the installed ones and `bundled`."""
    faces: list[Face] = []
    installed = [directory for name in SYSTEM_DIRECTORIES if (directory := Path(name).expanduser()).is_dir()]
    for root in paths or [*installed, BUNDLED]:
        if root.suffix == SUFFIX or root == Path("bundled"):
            found: list[Face] = list(read_atlas(root if root.suffix else BUNDLED))
        elif root.is_dir():
            files = sorted(path for path in root.rglob("*") if path.suffix.lower() in (".ttf", ".otf", ".ttc"))
            found = [face for path in files for face in read_faces(path) if not _EXCLUDED.search(face.name)]
            found += [face for path in sorted(root.rglob(f"*{SUFFIX}")) for face in read_atlas(path)]
        else:
            found = list(read_faces(root))
        if paths and not found:
            raise InputError(
                f"{root}: {'holds no font that can be read' if root.exists() else 'no such file or directory'}"
            )
        faces += found
    return faces


def _is_used_for_english(face: Face) -> bool:
    """Of the Chinese faces, only the commonest are used for lines without Chinese."""
    return not face.has_glyphs("中") or bool(_SCREEN.search(face.name)) or "CJK SC" in face.name


def _group_by_family(faces: Iterable[Face]) -> list[list[Face]]:
    families: dict[str, list[Face]] = defaultdict(list)
    for face in faces:
        slanted = re.search("Italic|Oblique", face.name)
        hairline = re.search("Thin|Hairline|Extra ?Light", face.name)
        copies = 1 if slanted or hairline else 8 if face.name.endswith(("Regular", "Book")) else 4
        families[" ".join(face.family.removeprefix("AR PL").split()[:2])] += [face] * copies
    return list(families.values())


class _Pool:
    """The faces of one script. Each family is as likely as the next, however many weights it has."""

    def __init__(self, faces: Sequence[Face]) -> None:
        self.any = _group_by_family(faces)
        self.plain = _group_by_family(face for face in faces if _PLAIN.search(face.name)) or self.any
        self.hand = _group_by_family(face for face in faces if _HAND.search(face.name)) or self.any
        fixed = (
            face
            for face in faces
            if (i := face.get_glyph("i")) and (m := face.get_glyph("M")) and i.advance == m.advance
        )
        self.monospace = _group_by_family(fixed) or self.any
        screens = [face for face in faces if isinstance(face, FontFace) and _SCREEN.search(face.name)]
        self.screen = (
            _group_by_family(FontFace(f.path, f.index, size) for f in screens for size in (12, 14, 16)) or self.plain
        )


class FontLibrary:
    def __init__(self, faces: Sequence[Face]) -> None:
        self.faces = faces
        self._segments = _group_by_family(face for face in faces if _SEGMENTS.search(face.name))
        text_faces = [face for face in faces if not _SEGMENTS.search(face.name)] or faces
        han = [face for face in text_faces if face.has_glyphs("中")]
        self._han = _Pool([face for face in han if not _TAIWANESE.search(face.name)] or han)
        self._traditional = _Pool([face for face in han if face.traditional] or han)
        self._latin = _Pool([face for face in text_faces if face.has_glyphs("A") and _is_used_for_english(face)] or han)
        self._faces_by_character: dict[str, Face | None] = {}

    def find_face_with(self, character: str) -> Face | None:
        """Some face that has `character`."""
        if character not in self._faces_by_character:
            likely = (family[0] for family in (*self._traditional.plain, *self._han.plain))
            self._faces_by_character[character] = next(
                (f for f in (*likely, *self.faces) if f.has_glyphs(character)), None
            )
        return self._faces_by_character[character]

    def choose_face(self, text: str, kind: str, random: Random) -> Face:
        """A face of `kind` (any, plain, hand, monospace, screen or segments) with all of `text`, if soon found."""
        pool = self._han if any(map(is_wide, text)) else self._latin
        if any(is_han(character) and not is_in_gb2312(character) for character in text):
            pool = self._traditional
        families = (self._segments or pool.monospace) if kind == "segments" else getattr(pool, kind)
        for candidates in (families,) * 5 + (pool.plain,) * 3:
            if candidates and (face := random.choice(random.choice(candidates))).has_glyphs(text):
                return face
        return random.choice(random.choice(pool.plain) if pool.plain else self.faces)

    def choose_fallback(self, character: str, random: Random) -> Face | None:
        """A face for a character that the line's own lacks. It varies, as it does from one computer to the next."""
        face = self.choose_face(character, "plain", random)
        return face if face.has_glyphs(character) else self.find_face_with(character)
