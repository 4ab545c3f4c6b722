#!/usr/bin/env python3
"""Fit the weights that order and gate related threads, and print them as TOML. Needs NumPy.

Usage: refit_history.py FEATURES MARKS FIRST_HELD_OUT > crates/history/src/rank/weights.toml

  FEATURES        written by `triage replay --repo OWNER/NAME --features FEATURES`
  MARKS           JSON Lines: {"number": 56, "duplicate_of": [50]}
  FIRST_HELD_OUT  issues from this number on are left out of the fit
"""

import json
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Slope = Callable[[Floats], tuple[Floats, Floats]]

ORDER = [
    *(
        "words_of_best",
        "titles_of_best",
        "title_in_thread_of_best",
        "title_in_report_of_best",
    ),
    *("pairs_of_best", "grams_of_best", "errors_of_best", "title_covered_of_best"),
    *(
        "opening_of_best",
        "comment_of_best",
        "through_duplicate_of_best",
        "through_link_of_best",
    ),
    *("age", "comments", "is_duplicate", "same_author"),
]
GATE = ["bias", "lead", "closed_for"]

# Marks nearly always name an issue that was open, because a maintainer closes a repeat of a solved
# one without a mark. Fitted freely, this weight would bury the threads that have an answer.
FIXED_ORDER = {"open": 2.0}
# Many unmarked issues are duplicates too, so their candidates are weak evidence against.
UNMARKED_WEIGHT = 0.15
BASELINE_RANK, MIN_BASELINE = 10, 5.0
RIDGE = 6.0


@dataclass
class Issue:
    number: int
    candidates: NDArray[np.int64]
    features: NDArray[np.float32]


def read_issues(path: Path) -> tuple[list[str], list[Issue]]:
    header, _, data = path.read_bytes().partition(b"\n")
    columns = header.decode().split()
    rows = np.frombuffer(data, "<f4").reshape(-1, len(columns))
    parts = np.split(rows, np.flatnonzero(np.diff(rows[:, 0])) + 1)
    return columns, [
        Issue(int(part[0, 0]), part[:, 1].astype(np.int64), part) for part in parts
    ]


def duplicate_groups(marks: dict[int, list[int]]) -> dict[int, set[int]]:
    groups: dict[int, set[int]] = {}
    for number, originals in marks.items():
        group = {
            member
            for linked in (number, *originals)
            for member in groups.get(linked, {linked})
        }
        groups |= {member: group for member in group}
    return groups


def newton(slope: Slope, scale: Floats) -> Floats:
    """Minimises a convex loss, with a ridge on the weights of the standardised features."""
    weights, ridge = np.zeros(len(scale)), RIDGE * scale**2 + 1e-6
    for _ in range(50):
        gradient, curvature = slope(weights)
        weights -= 0.3 * np.linalg.solve(
            curvature + np.diag(ridge), gradient + ridge * weights
        )
    return weights


def softmax(values: Floats) -> Floats:
    return np.asarray(np.exp(values - np.logaddexp.reduce(values)))


def select(issue: Issue, columns: list[str], names: list[str]) -> Floats:
    return issue.features[:, [columns.index(name) for name in names]].astype(np.float64)


def scores(issue: Issue, columns: list[str], weights: dict[str, float]) -> Floats:
    return np.asarray(
        select(issue, columns, list(weights)) @ np.array(list(weights.values()))
    )


def fit_order(
    columns: list[str], issues: list[Issue], marks: dict[int, list[int]]
) -> dict[str, float]:
    """A softmax over each duplicate's candidates, to put the marked original first."""
    marked = [
        (issue, np.isin(issue.candidates, marks[issue.number]))
        for issue in issues
        if issue.number in marks
    ]
    lists = [
        (
            select(issue, columns, ORDER),
            scores(issue, columns, FIXED_ORDER),
            hits / hits.sum(),
        )
        for issue, hits in marked
        if hits.any()
    ]

    def slope(weights: Floats) -> tuple[Floats, Floats]:
        gradient, curvature = np.zeros(len(ORDER)), np.zeros((len(ORDER), len(ORDER)))
        for features, fixed, wanted in lists:
            shares = softmax(features @ weights + fixed)
            centred = features - shares @ features
            gradient += features.T @ (shares - wanted)
            curvature += (centred.T * shares) @ centred
        return gradient, curvature

    weights = newton(
        slope, np.concatenate([features for features, _, _ in lists]).std(axis=0)
    )
    return dict(zip(ORDER, weights.tolist(), strict=True)) | FIXED_ORDER


def fit_gate(
    columns: list[str],
    issues: list[Issue],
    marks: dict[int, list[int]],
    order: dict[str, float],
) -> Floats:
    """A logistic regression over each issue's best candidates. Returns the weights of GATE."""
    groups = duplicate_groups(marks)
    rows, labels, trusts = [], [], []
    for issue in issues:
        score = scores(issue, columns, order)
        best = np.argsort(-score)[:BASELINE_RANK]
        baseline = (
            max(score[best[-1]], MIN_BASELINE)
            if len(best) == BASELINE_RANK
            else MIN_BASELINE
        )
        closed_for = select(issue, columns, ["closed_for"])[best]
        rows.append(
            np.column_stack([np.ones(len(best)), score[best] - baseline, closed_for])
        )
        same = np.isin(issue.candidates[best], list(groups.get(issue.number, ())))
        labels.append(same)
        trusts.append(np.where(same | (issue.number in marks), 1.0, UNMARKED_WEIGHT))
    features, label, trust = (
        np.concatenate(rows),
        np.concatenate(labels),
        np.concatenate(trusts),
    )

    def slope(weights: Floats) -> tuple[Floats, Floats]:
        chance = 1 / (1 + np.exp(-features @ weights))
        return features.T @ (trust * (chance - label)), (
            features.T * (trust * chance * (1 - chance))
        ) @ features

    return newton(slope, features.std(axis=0))


def main() -> None:
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    first_held_out = int(sys.argv[3])
    columns, issues = read_issues(Path(sys.argv[1]))
    issues = [issue for issue in issues if issue.number < first_held_out]
    rows = map(json.loads, Path(sys.argv[2]).read_text().splitlines())
    marks = {
        row["number"]: row["duplicate_of"]
        for row in rows
        if row["number"] < first_held_out
    }

    order = fit_order(columns, issues, marks)
    gate = dict(
        zip(GATE, fit_gate(columns, issues, marks, order).tolist(), strict=True)
    )
    print(f"# Written by benches/refit_history.py from {len(marks)} marked duplicates.")
    for table, weights in ("order", order), ("gate", gate):
        print(
            f"\n[{table}]",
            *(f"{name} = {weight:.3f}" for name, weight in weights.items()),
            sep="\n",
        )
    print(f"baseline_rank = {BASELINE_RANK}\nmin_baseline = {MIN_BASELINE}")


if __name__ == "__main__":
    main()
