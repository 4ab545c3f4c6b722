#!/usr/bin/env python3
"""Fit the weights that choose the passage to quote, and print them as TOML. Needs NumPy.

Usage: refit_passages.py PASSAGES.jsonl ... > crates/history/src/passages/weights.toml

PASSAGES is written by `triage replay --passages PASSAGES`. A tracker labels itself: an earlier passage counts as right
for an issue as far as it says what that issue's own thread went on to say.
"""

import math
import re
import sys
from collections import Counter
from pathlib import Path

import numpy as np
from draw_comments import Json, read_lines

WORD = re.compile(r"[a-z_][a-z0-9_]+|\d[\d.]*\d")
# A passage is wrong if it holds no more than the first share of the ending's words, and right from the second.
WRONG, RIGHT = 0.05, 0.25
# Added to an ending's weight, so that "fixed in master" matches nothing. It is about that of three rare words.
BREVITY = 150.0
RIDGE = 4.0


def words(text: str) -> set[str]:
    return {word[:7] if word.isalpha() else word for word in WORD.findall(text.lower())}


def labelled(issues: list[Json]) -> list[tuple[dict[str, float], float]]:
    """The signals of each passage, and how right it was."""
    texts = {passage["text"] for issue in issues for passage in issue["passages"]}
    bags = {text: words(text) for text in texts}
    counts = Counter(word for bag in bags.values() for word in bag)

    def weight(bag: set[str]) -> float:
        return sum(math.log(len(texts) / (1 + counts[word])) ** 2 for word in bag)

    samples = []
    for issue in issues:
        ending = words(issue["ending"] or "")
        for passage in issue["passages"] if ending else []:
            share = weight(bags[passage["text"]] & ending) / (weight(ending) + BREVITY)
            samples.append((passage["signals"], min(max((share - WRONG) / (RIGHT - WRONG), 0.0), 1.0)))
    return samples


def fit(samples: list[tuple[dict[str, float], float]]) -> dict[str, float]:
    """Logistic regression with a ridge, by Newton's method."""
    names = sorted({name for signals, _ in samples for name in signals})
    inputs = np.array([[1.0, *(signals.get(name, 0.0) for name in names)] for signals, _ in samples])
    right = np.array([label for _, label in samples])
    ridge = np.array([0.0] + [RIDGE] * len(names))
    weights = np.zeros(len(ridge))
    for _ in range(12):
        chances = 1.0 / (1.0 + np.exp(-inputs @ weights))
        curvature = (inputs.T * (chances * (1.0 - chances))) @ inputs + np.diag(ridge)
        weights -= np.linalg.solve(curvature, inputs.T @ (chances - right) + ridge * weights)
    return dict(zip(["bias", *names], map(float, weights), strict=True))


def main(*paths: str) -> None:
    samples = [sample for path in paths for sample in labelled(read_lines(Path(path)))]
    print(f"# Written by benches/refit_passages.py from {len(samples)} passages.\n[order]")
    for name, weight in fit(samples).items():
        print(f"{name} = {weight:.2f}")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(*sys.argv[1:])
