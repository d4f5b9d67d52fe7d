"""What the language model costs where lines are not words: python benchmarks/word_prior.py [FONTS...]

The lines are synthetic, with all the synthesizer's damage.
"""

import string
import sys
from pathlib import Path
from random import Random

from figures import ResultTable

from ppocr import DecodeOptions, Recognizer
from ppocr.synth.fonts import find_faces
from ppocr.synth.synthesizer import Synthesizer
from ppocr.synth.text import TextSource
from ppocr.text.metrics import score_predictions

LINES = 1500


def misspell_word(word: str, random: Random) -> str:
    """One letter is dropped, doubled or replaced."""
    index = random.randrange(len(word))
    other = random.choice(string.ascii_uppercase if word[index].isupper() else string.ascii_lowercase)
    return word[:index] + random.choice(("", 2 * word[index], other)) + word[index + 1 :]


def main(fonts: list[Path]) -> None:
    recognizer, random, rows = Recognizer(), Random(0), {}
    characters = recognizer.spec.characters
    synthesiser = Synthesizer(find_faces(fonts), characters, kinds={"figures": 1})
    for title, kind in {
        "Numbers, dates and codes": "figures",
        "Fragments and random letters": "letters",
        "Random Han characters": "characters",
        "Misspelt words": "english",
    }.items():
        draw = TextSource(characters, (), {kind: 1})
        texts = [draw(random) for _ in range(LINES * (3 if kind == "english" else 1))]
        if kind == "english":
            texts = [misspell_word(text, random) for text in texts if text.isalpha() and len(text) > 4][:LINES]
        images, truths = zip(*(synthesiser.render_line(text, random) for text in texts), strict=True)
        predictions = (recognizer.read_many(images, DecodeOptions(word_prior=prior)) for prior in (False, True))
        rows[title] = [
            100 * score_predictions([result.text for result in results], truths).folded for results in predictions
        ]
    ResultTable("Normalized accuracy (%)", ["No language model", "Language model"], rows).print_table()


if __name__ == "__main__":
    main(list(map(Path, sys.argv[1:])))
