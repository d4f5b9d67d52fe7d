"""What a closed lexicon gains and costs: python benchmarks/lexicon.py SET, with its labels.txt and lexicon.txt."""

import sys
import time
from pathlib import Path

from ppocr import DecodeOptions, Lexicon, Recognizer
from ppocr.data.labels import read_labels


def main(directory: Path) -> None:
    samples, recognizer = read_labels(directory / "labels.txt").samples, Recognizer(threads=1)
    started = time.process_time()
    closed = DecodeOptions(lexicon=Lexicon.from_file(directory / "lexicon.txt"), ignore_case=True)
    recognizer.read(samples[0].name, closed)
    print(f"loading the lexicon, with a first word: {time.process_time() - started:.2f} s")
    for name, options in ("open", None), ("closed", closed):
        started = time.process_time()
        results = list(recognizer.read_many([sample.name for sample in samples], options))
        milliseconds = 1000 * (time.process_time() - started) / len(samples)
        errors = sum(r.text.lower() != s.text.lower() for r, s in zip(results, samples, strict=True))
        print(f"{name}: {errors} errors in {len(samples)} ({errors / len(samples):.1%}), {milliseconds:.2f} ms a word")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
