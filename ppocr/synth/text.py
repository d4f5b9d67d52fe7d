"""What synthetic lines say."""

import functools
import gzip
import itertools
import re
import string
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from random import Random

from ppocr.errors import InputError
from ppocr.synth import figures, technical
from ppocr.textfile import read_text

UPSIDE_DOWN = "upside_down"  # a line of another kind, turned over and labelled as empty
KINDS = {
    "corpus": 0.29,
    "chinese": 0.11,
    "characters": 0.07,
    "english": 0.2,
    "prose": 0.05,
    "european": 0.02,
    "letters": 0.035,
    "figures": 0.07,
    "technical": 0.15,
    "other_scripts": 0.012,
    "blank": 0.006,
    UPSIDE_DOWN: 0.022,
}
MAX_CORPUS_LENGTH = 40  # a longer corpus line gives a random stretch of itself

# No image tells a full-width letter or digit from its ASCII twin.
_NARROW = {ord(c) + 0xFEE0: c for c in string.ascii_letters + string.digits}
_TECHNICAL = (
    technical.sample_address,
    technical.sample_source_code,
    technical.sample_long_number,
    technical.sample_formula,
    technical.sample_form_field,
    technical.sample_pinyin,
    technical.sample_mixed_case_term,
    technical.sample_symbols,
)
_EUROPEAN = "de", "de", "fr", "fr", "es", "pt", "sv", "da", "it", "is"
_NARROW_RUN = re.compile("(?=[filrt]{2})")


def read_corpus(paths: Iterable[Path]) -> list[str]:
    lines = []
    for path in paths:
        try:
            text = gzip.decompress(path.read_bytes()).decode() if path.suffix == ".gz" else read_text(path)
        except (gzip.BadGzipFile, EOFError, UnicodeError) as error:
            raise InputError(f"{path}: not gzipped UTF-8 text ({error})") from error
        if not text.strip():
            raise InputError(f"{path}: the corpus is empty")
        lines += [" ".join(words) for line in text.translate(_NARROW).splitlines() if (words := line.split())]
    return lines


def read_word_frequencies(language: str, pattern: str, power: float, size: str = "best") -> Iterator[tuple[str, float]]:
    """A language's words that match `pattern`, commonest first, each with its frequency to this `power`."""
    import wordfreq

    bands, matches_pattern = wordfreq.get_frequency_list(language, size), re.compile(pattern).fullmatch
    wordfreq.get_frequency_list.cache_clear()
    # Band k holds the words k centibels below 1.
    return ((word, 10 ** (-power * k / 100)) for k, band in enumerate(bands) for word in band if matches_pattern(word))


class _Words:
    """A language's words. Frequencies are flattened, so that rare words are seen too."""

    def __init__(self, language: str, pattern: str, count: int, power: float, size: str = "best") -> None:
        commonest = itertools.islice(read_word_frequencies(language, pattern, power, size), count)
        self._words, weights = zip(*commonest, strict=True)
        self._cumulative = list(itertools.accumulate(weights))

    def sample_words(self, random: Random, count: int = 1) -> list[str]:
        return random.choices(self._words, cum_weights=self._cumulative, k=count)


class TextSource:
    """Lines of the given `kinds`, in those proportions. `characters` are drawn evenly, to cover a dictionary."""

    def __init__(self, characters: Sequence[str], corpus: Sequence[str], kinds: Mapping[str, float]) -> None:
        if unknown := kinds.keys() - KINDS.keys():
            raise InputError(f"unknown kind of text '{min(unknown)}'; the kinds are {', '.join(KINDS)}")
        self._characters = [c for c in characters if not c.isspace() and ord(c) not in _NARROW]
        self._corpus = corpus
        weights = {kind: weight for kind, weight in kinds.items() if weight > 0 and (corpus or kind != "corpus")}
        if not weights.keys() - {UPSIDE_DOWN}:
            raise InputError("no kind of text is left to draw: give a corpus, or a share to another kind")
        self.upside_down = weights.pop(UPSIDE_DOWN, 0) / sum(kinds.values())
        self._samplers: list[Callable[[Random], str]] = [getattr(self, f"_sample_{kind}_line") for kind in weights]
        self._cumulative = list(itertools.accumulate(weights.values()))

    @functools.cached_property
    def _chinese(self) -> _Words:
        return _Words("zh", "[\u4e00-\u9fff]+", 120_000, 0.7)

    @functools.cached_property
    def _english(self) -> _Words:
        return _Words("en", "[a-z]+('s|'t)?", 90_000, 0.66)

    @functools.cached_property
    def _accented(self) -> list[_Words]:
        pattern = "[a-z]*([à-öø-ÿœšž][a-z]*)+"
        return [_Words(language, pattern, 4000, 0.5, "small") for language in _EUROPEAN]

    def _sample_english_word(self, random: Random) -> str:
        return self._english.sample_words(random)[0].partition("'")[0]

    def _sample_chinese_word(self, random: Random) -> str:
        return self._chinese.sample_words(random)[0]

    def __call__(self, random: Random) -> str:
        return random.choices(self._samplers, cum_weights=self._cumulative)[0](random)

    def _sample_blank_line(self, random: Random) -> str:
        return ""

    def _sample_figures_line(self, random: Random) -> str:
        return figures.sample_figure(random)

    def _sample_corpus_line(self, random: Random) -> str:
        line = random.choice(self._corpus)
        start = random.randint(0, max(len(line) - MAX_CORPUS_LENGTH, 0))
        return line[start : start + MAX_CORPUS_LENGTH]

    def _sample_characters_line(self, random: Random) -> str:
        return "".join(random.choices(self._characters, k=random.choice((1, 2, 4, 6, 8, 8))))

    def _sample_technical_line(self, random: Random) -> str:
        kind = random.choices(_TECHNICAL, (3, 2.5, 4.5, 4, 5.5, 1.2, 2.5, 3))[0]
        if kind in (technical.sample_address, technical.sample_source_code):
            return kind(self._sample_english_word, random)[:32]
        word = self._sample_chinese_word if random.random() < 0.55 else self._sample_english_word
        is_english = kind in (technical.sample_long_number, technical.sample_symbols)
        text = kind(self._sample_english_word if is_english else word, random)
        if kind is not technical.sample_form_field and random.random() < 0.3:
            name = word(random).capitalize()
            return name + random.choice((": ", " ") if name.isascii() else ("：", "", " ")) + text
        return text

    def _sample_other_scripts_line(self, random: Random) -> str:
        return technical.sample_other_script(
            random.choice((self._sample_chinese_word, self._sample_english_word)), random
        )

    def _sample_prose_line(self, random: Random) -> str:
        """A stretch of a sentence, rich in the narrow and doubled letters that get dropped."""
        words = []
        for _ in range(random.randint(2, 3)):
            drawn = self._english.sample_words(random, random.choice((1, 1, 8)))
            words += [min(self._english.sample_words(random, 6), key=len)] * (random.random() < 0.6)
            if random.random() < 0.14:
                words.append(random.choice((random.choice(string.ascii_letters), technical.sample_tag(random))))
            words.append(max(drawn, key=lambda word: len(_NARROW_RUN.findall(word))))
            words[-1] += random.choice(("",) * 14 + (",", ",", ".", ".", "..."))
        text = " ".join(words)
        return text[0].upper() + text[1:] if random.random() < 0.33 else text

    def _sample_european_line(self, random: Random) -> str:
        text = " ".join(random.choice(self._accented).sample_words(random, random.choice((1, 1, 2, 3))))
        return random.choice((str.lower, str.capitalize, string.capwords, str.upper))(text)

    def _sample_chinese_line(self, random: Random) -> str:
        if random.random() < 0.22:  # a character alone, as on a badge or a key
            return random.choice(self._sample_chinese_word(random))
        words = self._chinese.sample_words(random, random.choice((1, 2, 2, 2, 3, 3, 4, 4, 5, 6, 9)))
        for k, word in enumerate(words):
            draw = random.random()
            if draw < 0.13:
                words[k] += random.choice((*"，，，，，，。。。、、：：；！？/ —", "...", ",", ";"))
            elif draw < 0.16:
                words[k] = word.join(random.choice(("（）", "（）", "“”", "“”", "《》", "【】", "「」", "()", "[]")))
            elif draw < 0.21:
                words[k] += random.choice((figures.sample_number, figures.sample_measurement, figures.sample_figure))(
                    random
                )
            elif draw < 0.23:
                words[k] += "".join(random.choices(string.ascii_uppercase, k=random.randint(1, 4)))
        if random.random() < 0.05:
            words.insert(0, random.choice((f"{random.randint(1, 20)}{random.choice('.、）')}", *"□●■★*①②③")))
        return (" " if random.random() < 0.12 else "").join(words)  # menus and slogans part their words

    @staticmethod
    def _vary_case(text: str, random: Random) -> str:
        return random.choice((str.upper, str.upper, str.upper, string.capwords, string.capwords, str.lower))(text)

    def _sample_english_line(self, random: Random) -> str:
        draw = random.random()
        if draw < 0.02:
            name, host = self._english.sample_words(random, 2)
            address = random.choice((f"www.{name}", f"{name}@{host}", f"http://{name}", name + host))
            return address + random.choice((".com", ".com", ".cn", ".net", ".org", ".com.cn"))
        if draw < 0.11:
            label = self._vary_case(" ".join(self._english.sample_words(random, random.randint(1, 2))), random)
            return label + random.choice((": ", ": ", " : ", ":", " ", " ", " #", ". ")) + figures.sample_figure(random)
        words = self._english.sample_words(random, 1 if draw < 0.78 else random.choice((2, 2, 2, 3, 3, 4, 6)))
        if random.random() < 0.08:  # narrow and doubled letters are the ones that get dropped
            words[0] = max(self._english.sample_words(random, 5), key=lambda word: len(_NARROW_RUN.findall(word)))
        for k, word in enumerate(words):
            draw = random.random()
            if draw < 0.1:
                words[k] += random.choice((*"..,,,::!?;-", " :", " &", " -", "'s", "...", "®"))
            elif draw < 0.125:
                words[k] = word.join(random.choice(("()", "()", "()", '""', "[]", "**", "<>")))
            elif draw < 0.14:
                words[k] += random.choice("-/&.") + self._english.sample_words(random)[0]
            elif draw < 0.16 and k:
                words[k] = figures.sample_number(random)
        return self._vary_case(" ".join(words), random)

    def _sample_letters_line(self, random: Random) -> str:
        """Names, fragments and nonsense, which keep the model reading instead of guessing."""
        draw = random.random()
        if draw < 0.5:
            first, second = self._english.sample_words(random, 2)
            return self._vary_case(first[random.randrange(len(first)) :][:5] + second[: random.randint(0, 4)], random)
        if draw < 0.55:  # choices, or the heads of columns
            series = random.choice((string.ascii_uppercase, string.ascii_uppercase, string.ascii_lowercase))
            return " ".join(series[random.choice((0, random.randrange(24))) :][: random.randint(3, 6)])
        if draw < 0.85:
            return self._vary_case(
                "".join(random.choices(string.ascii_lowercase, k=random.choice((1, 1, 1, 2, 3, 4, 6)))), random
            )
        return "".join(
            random.choices(string.ascii_letters + string.digits + string.punctuation, k=random.randint(1, 8))
        )
