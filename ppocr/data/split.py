"""Splitting samples into training and validation sets, without leakage between them."""

import hashlib
import logging
import random
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from functools import cache

from ppocr.data.sample import Sample, StoredImage, decode_stored_image
from ppocr.errors import ImageError, InputError

log = logging.getLogger(__name__)

_MIN_OPEN_VOCABULARY = 100  # with this many distinct texts, they are lines to read and not classes


def split(samples: Sequence[Sample], fraction: float = 0.1, seed: int = 0) -> tuple[list[Sample], list[Sample]]:
    """Return the training samples and about `fraction` held-out ones, chosen by `seed`, each in the given order.

    Identical images, and crops of one image, are always on the same side, so nothing is held out if all samples come
    from one image. So are identical texts, unless they are class names or would link nearly all samples together.
    """
    if not 0 < fraction < 1:
        raise InputError(f"the fraction to hold out must be between 0 and 1, not {fraction}")
    target_count = max(1, min(round(fraction * len(samples)), len(samples) - 1))
    hash_image = cache(_hash_pixels)
    image_hashes = [hash_image(sample.image) for sample in samples]
    texts = [sample.text for sample in samples]
    held_indices: set[int] = set()
    if _is_open_vocabulary(texts):
        held_indices = _select_groups(_find_groups(image_hashes, texts), texts, target_count, seed)
    if not target_count / 2 <= len(held_indices) <= target_count * 2:
        held_indices = _select_groups(_find_groups(image_hashes), texts, target_count, seed)
    train = [sample for index, sample in enumerate(samples) if index not in held_indices]
    held_out = [samples[index] for index in sorted(held_indices)]
    if common_texts := {sample.text for sample in train} & {sample.text for sample in held_out}:
        log.info("Texts that are on both sides of the split, in different images: %d", len(common_texts))
    return train, held_out


def _is_open_vocabulary(texts: list[str]) -> bool:
    distinct_texts = set(texts)
    is_varied = len(distinct_texts) >= min(len(texts) / 2, _MIN_OPEN_VOCABULARY)
    return is_varied and any(len(text) > 1 for text in distinct_texts)


def _hash_pixels(image: StoredImage) -> Hashable:
    """Return a key that is equal for equal pixels, whatever the file's name and format."""
    try:
        pixels = decode_stored_image(image)
    except ImageError:
        return image
    return hashlib.sha1(repr(pixels.shape).encode() + pixels.tobytes()).digest()


def _find_groups(*key_lists: Sequence[Hashable]) -> list[list[int]]:
    """Return the connected components of the indices, where an equal key in any of `key_lists` links two indices."""
    parents = list(range(len(key_lists[0])))

    def find_root(index: int) -> int:
        while parents[index] != index:
            parents[index] = parents[parents[index]]
            index = parents[index]
        return index

    for keys in key_lists:
        first_indices: dict[Hashable, int] = {}
        for index, key in enumerate(keys):
            first_index = first_indices.setdefault(key, index)
            parents[find_root(index)] = find_root(first_index)
    groups = defaultdict(list)
    for index in range(len(parents)):
        groups[find_root(index)].append(index)
    return list(groups.values())


def _select_groups(groups: list[list[int]], texts: list[str], target_count: int, seed: int) -> set[int]:
    """Return the indices of whole groups with about `target_count` samples, removing few characters from training."""
    if len(groups) < 2:
        return set()
    random.Random(seed).shuffle(groups)
    train_counts = Counter("".join(texts))
    held_indices: set[int] = set()

    def count_group_characters(group: list[int]) -> Counter[str]:
        return Counter("".join(texts[index] for index in group))

    def count_lost_characters(group: list[int]) -> int:
        return sum(count == train_counts[character] for character, count in count_group_characters(group).items())

    def hold_out(group: list[int]) -> None:
        held_indices.update(group)
        train_counts.subtract(count_group_characters(group))

    for group in groups:
        if len(held_indices) + len(group) <= target_count and not count_lost_characters(group):
            hold_out(group)
    if len(held_indices) < target_count / 2:  # too few to measure anything: lose characters, or exceed the target
        remaining = [group for group in groups if group[0] not in held_indices]
        remaining.sort(key=lambda group: (max(len(group), target_count), count_lost_characters(group)))
        for group in remaining[:-1]:  # one group always stays for training
            would_overshoot = held_indices and len(held_indices) + len(group) > 2 * target_count
            if len(held_indices) >= target_count / 2 or would_overshoot:
                break
            hold_out(group)
    return held_indices
