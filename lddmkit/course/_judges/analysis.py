"""Judges for notebooks 11 to 18: theory, ablations, cost, LDDMPlus and a method of one's own."""

from math import sqrt
from typing import Any

import numpy as np

from lddmkit.course.judging import (
    Mistake,
    expect,
    expect_call,
    expect_returned,
    leave_one_out,
    numbers,
    require,
    trying,
    two_classes,
)
from lddmlib.arrays import Floats


def useful_vicinity(answer: Any) -> None:
    expect(
        answer,
        340,
        "Set the empirical risk to 0, and see what is left of the bracket. Then try each K in turn.",
        (154, "The root does not vanish with the empirical risk: it becomes 1."),
        (86, "Divide by ‖D‖, the vicinity's share of the data."),
        (157, "The logarithms are natural ones."),
        (1133, "That is the number of training rows. The question asks for K."),
        rtol=0,
    )


def vote_margins(answer: Any) -> None:
    expect_call(
        answer,
        [[[0.5, 0.3, 0.2], [0.1, 0.6, 0.3]], [0, 2]],
        [0.2, -0.3],
        "Take each row's share for its true class, and subtract the largest of the other shares.",
        ([0, -0.3], "Leave the true class out when you look for the strongest rival."),
        ([0.2, 0.3], "That is the winner's lead. A wrong prediction must have a negative margin."),
        ([0, -0.4], "Subtract the strongest rival alone, not all the others together."),
    )
    expect_call(answer, [[[0.5, 0.5]], [1]], [0], "A tied vote has no margin.")


def bad_majority(answer: Any) -> None:
    right = numbers(answer, (5, 5))
    require(np.isin(right, [0, 1]).all(), "Use 1 where a voter is right and 0 where it is wrong.")
    require(right.sum(axis=1).min() >= 3, "Every voter (a row) must be right on at least three queries.")
    won = np.count_nonzero(right.sum(axis=0) >= 3)
    require(won < 3, f"The majority is right on {won} queries. Waste right votes on queries already won.")


def harmless_changes(answer: Any) -> None:
    require(not isinstance(answer, str), "Give a list of the names.")
    chosen = set(answer)
    unknown = chosen - {"shift", "rotate", "scale all", "scale one"}
    require(not unknown, f"Use the four names as they are written; these are not among them: {unknown}.")
    require("scale one" not in chosen, "Stretching one feature changes which rows are nearest.")
    require("shift" in chosen, "Does LDDM ever use a position, or only differences between rows?")
    require("rotate" in chosen, "When the data turn, the eigenvectors turn with them.")
    require("scale all" in chosen, "The rule for dropping uses shares, and the vote uses ranks.")


def paired_error(answer: Any) -> None:
    expect_call(
        answer,
        [[61.0, 72, 86], [60.0, 70, 80]],
        sqrt(7 / 3),
        "Subtract fold by fold first; then take the standard error of those differences.",
        (
            sqrt(257 / 3),
            "That treats the two runs as independent. They share their folds, so subtract first.",
        ),
        (sqrt(7), "That is the deviation of one difference. Divide by the root of the number of folds."),
        (sqrt(14) / 3, "Use the sample deviation: ddof=1."),
    )
    expect_call(answer, [[5.0, 9], [4.0, 8]], 0, "A gain that is the same in every fold has no error.")


def harmful_projection(answer: Any, accuracies: Any) -> None:
    projected, plain = accuracies(*two_classes(answer, at_least=50))
    require(
        plain - projected >= 15,
        f"LDDM gets {projected:.0f}% with its projection and {plain:.0f}% without. "
        "It drops the direction in which classmates spread most: make that the only useful one.",
    )


def stopwatch(answer: Any) -> None:
    def timed(durations: list[int], right: int, hint: str, *mistakes: Mistake) -> None:
        waiting, spent = iter(durations), [100]

        def work() -> None:
            duration = next(waiting, 0)
            require(duration, "Too many calls: make one to warm up, and then `repeats` more.")
            spent.append(duration)

        with trying(answer, work, lambda: sum(spent), len(durations) - 1) as result:
            expect_returned(result, right, f"The calls took {durations} seconds. {hint}", *mistakes)

    timed(
        [9, 4, 1, 2],
        2,
        "Read the clock just before and just after each timed call, and subtract.",
        (4, "The first call was timed. Run it once beforehand, off the clock."),
        (3, "The first call was timed. Run it once beforehand, off the clock."),
        (7 / 3, "That is the mean, which one slow run can drag up."),
        (1, "That is the fastest call. Return the median."),
        (5, "The times pile up. Read the clock afresh before each call."),
    )
    timed([9, 1, 2, 7, 6, 8], 6, "After the first, time `repeats` of them, and take the median.")


def largest_table(answer: Any) -> None:
    expect(
        answer,
        sqrt(1e9),
        "Count the numbers that fit in that memory; the table needs n² of them.",
        (sqrt(8e9), "Each number takes eight bytes."),
        (sqrt(2e9), "That stores half of the table, or four bytes a number. The question has neither."),
        (sqrt(2**30), "Take a gigabyte as 10⁹ bytes."),
        (1e9, "That is how many numbers fit. The table has n² of them."),
    )


def misleading_sizes(answer: Any) -> None:
    n = float(numbers(answer, ()))
    require(n > 0, "Give a positive number of rows.")
    ratio = (1 + (8 * n / 1000) ** 2) / (1 + (n / 1000) ** 2)
    require(ratio <= 4, f"The time grows {ratio:.1f}-fold. Go smaller, where the fixed cost hides the rest.")
    require(ratio >= 2, f"The time grows only {ratio:.1f}-fold: this is nearly all fixed cost. Go larger.")


def soft_metric(answer: Any) -> None:
    expect_call(
        answer,
        [[[2.0, 1], [1, 2]], 2.0],
        [[3 / 8, -1 / 8], [-1 / 8, 3 / 8]],
        "Find the gain of each eigenvector, then rebuild the matrix as V diag(gain) Vᵀ.",
        (np.array([[5, -2], [-2, 5]]) / 21, "Divide the eigenvalues by their mean, so that λ has no units."),
        ([[1 / 2, 0], [0, 1 / 4]], "Those are the gains. Turn them back into the features' coordinates."),
    )
    expect_call(
        answer, [[[-2.0, 0], [0, 4]], 1.5], [[1, 0], [0, 1 / 4]], "Set negative eigenvalues to zero first."
    )


def held_out_residuals(answer: Any) -> None:
    expect_call(
        answer,
        [[[1.0], [2]], [3.0, 1], 1.0],
        [13 / 5, -2],
        "Form the hat matrix H. Then only its diagonal and the ordinary residuals are needed.",
        ([13 / 6, -2 / 3], "Those are the training residuals. Each row has helped to predict itself."),
        ([2 / 5, 3], "Those are the held-out predictions; subtract them from the targets."),
        ([13, -1], "Divide by one minus the diagonal."),
    )
    expect_call(answer, [[[1.0, 0], [0, 1]], [4.0, 6], 2.0], [4, 6], "The ridge goes on the diagonal only.")
    expect_call(answer, [[[1.0], [2]], [3.0, 1], 4.0], [11 / 4, -1 / 5], "Use the ridge that is given.")


def fooled_validation(answer: Any, rows: Floats, labels: Any) -> None:
    given = numbers(answer)
    require(given.ndim == 1 and np.isin(given, range(len(rows))).all(), "Give a flat list of row numbers.")
    picks = given.astype(int)
    require(len(set(picks)) == len(rows), "Every row must appear at least once.")
    accuracy = leave_one_out(rows[picks], labels[picks])
    require(accuracy == 100, f"Leave-one-out gives {accuracy:.0f}%. What could stand in for a row left out?")


def short_steps_distance(answer: Any) -> None:
    expect(
        answer,
        4,
        "S is diagonal here. Divide each squared difference by its entry, and add.",
        (16, "That is the squared distance."),
        (2, "S is a mean over the steps, not their sum."),
        (34**0.5, "Measure with the inverse of S, so that long steps count for less."),
        (20**0.5, "That is the Euclidean distance."),
    )


def holm_correction(answer: Any) -> None:
    expect_call(
        answer,
        [[0.04, 0.3, 0.01]],
        [0.08, 0.3, 0.03],
        "Multiply the smallest by 3, the next by 2 and the largest by 1.",
        ([0.12, 0.9, 0.03], "That is Bonferroni's correction. The factor falls by one each time."),
        ([0.03, 0.08, 0.3], "Put the values back in the order in which they came."),
    )
    expect_call(answer, [[0.02, 0.03]], [0.04, 0.04], "A larger p-value must not end below a smaller one.")
    expect_call(answer, [[0.6, 0.7]], [1, 1], "Cap the values at 1.")


def hopeless_contest(answer: Any) -> None:
    expect(
        answer,
        8,
        "Write p for N sets, multiply it by the number of tests, and try each N in turn.",
        (5, "Holm's correction multiplies the smallest p by the number of rivals."),
        (7, "The test is two-sided: a clean sweep by the rival would count too."),
        (9, "That is the first N at which the contest can be won."),
    )
