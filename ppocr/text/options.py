"""The settings of a decoder."""

from dataclasses import dataclass

from ppocr.errors import InputError
from ppocr.text.lexicon import Lexicon

DEFAULT_BEAM_WIDTH = 32
MAX_BEAM_WIDTH = 1024
MAX_N_BEST = 100


@dataclass(frozen=True, kw_only=True)
class DecodeOptions:
    """What a line may hold, and how many texts to return."""

    allow: str | None = None  # the only characters that may appear
    pattern: str | None = None  # a regular expression that the whole line must match
    lexicon: Lexicon | None = None  # the line is one of its entries
    lexicon_prior: float | None = None  # or is one with this probability
    ignore_case: bool = False  # in `allow`, `pattern` and `lexicon`
    word_prior: bool = True  # the language model resolves near ties, if the model has a weight for it
    fast: bool = False  # only the cascade's first stage runs
    thorough: bool = False  # more lines reach the cascade's last stage, with test-time augmentation
    n_best: int = 1
    beam_width: int | None = None  # setting it asks for a search even without constraints

    @property
    def is_constrained(self) -> bool:
        """Whether an allow-list, a pattern or a lexicon restricts the text."""
        return bool(self.allow or self.pattern) or self.lexicon is not None

    @property
    def needs_search(self) -> bool:
        """Whether decoding needs the prefix beam search over all classes."""
        return self.is_constrained or self.n_best > 1 or self.beam_width is not None

    def __post_init__(self) -> None:
        if self.fast and self.thorough:
            raise InputError("fast and thorough exclude each other")
        if self.allow == "" or self.pattern == "":
            raise InputError(f"the {'allow-list' if self.allow == '' else 'pattern'} is empty")
        if not isinstance(self.lexicon, Lexicon | None):
            raise InputError("lexicon takes a Lexicon: use Lexicon(entries) or Lexicon.from_file(path)")
        if self.lexicon_prior is not None and self.lexicon is None:
            raise InputError("a lexicon prior needs a lexicon")
        for name, value, low, high in (
            ("lexicon prior", self.lexicon_prior, 0, 1),
            ("number of texts (n-best)", self.n_best, 1, MAX_N_BEST),
            ("beam width", self.beam_width, 1, MAX_BEAM_WIDTH),
        ):
            if value is not None and not low <= value <= high:
                raise InputError(f"the {name} must be from {low} to {high}, not {value}")
