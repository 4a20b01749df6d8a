"""Judges for notebooks 05 to 10: data, protocols and comparisons."""

from math import sqrt
from typing import Any

import numpy as np
from scipy.stats import rankdata
from sklearn.preprocessing import scale

from lddmkit.course.judging import (
    expect,
    expect_call,
    leave_one_out,
    numbers,
    require,
    trying,
    two_classes,
)
from lddmlib import KNN
from lddmlib.arrays import Floats, Ints


def two_codings(answer: Any) -> None:
    expect(
        answer,
        [9, 6],
        "Three squares differ. Work out what each adds under each coding.",
        ([9, 3], "Under one-hot coding a changed square alters two columns: one goes off, another comes on."),
        ([5, 6], "Square each difference: x against o adds 2², not 2."),
        ([3, sqrt(6)], "Those are the distances; give their squares."),
    )


def standardise(answer: Any) -> None:
    expect_call(
        answer,
        [[[0.0, 10], [4, 30]], [[2.0, 40], [6, 50]]],
        [[0, 2], [2, 3]],
        "Take the mean and the deviation of each training column (axis=0), and apply them to the test rows.",
        ([[-1, -1], [1, 1]], "Those are the test rows' own statistics. Only the training rows may be used."),
        (np.array([[0, 2], [2, 3]]) / sqrt(2), "Divide by n, not by n − 1, as StandardScaler does."),
        ([[0, 0.2], [1, 0.3]], "Divide by the standard deviation, not by the variance."),
    )
    with np.errstate(divide="ignore", invalid="ignore"):
        expect_call(answer, [[[1.0], [1]], [[3.0]]], [[2]], "A constant column is only centred.")


def row_order(answer: Any, train: tuple[Floats, Ints], test: tuple[Floats, Ints]) -> None:
    rows, labels = train
    order = numbers(answer, labels.shape)
    require(sorted(order) == list(range(len(rows))), "Use each row number once: only the order may change.")
    before, after = (
        100 * KNN().fit(rows[o], labels[o]).score(*test) for o in (slice(None), order.astype(int))
    )
    require(
        before - after >= 8,
        f"Accuracy went from {before:.0f}% to {after:.0f}%. A tie goes to the earliest row: "
        "which class is least often the right answer?",
    )


def deal_folds(answer: Any) -> None:
    for labels, n_folds in ([0, 1, 2] * 4 + [1, 1, 1, 0], 3), ([1, 1, 0] * 3 + [1], 4):
        with trying(answer, labels, n_folds) as result:
            folds = numbers(result, (len(labels),))
            require(set(folds) == set(range(n_folds)), f"Use each of the numbers 0 to {n_folds - 1}.")
            counts = np.zeros((n_folds, 3))
            np.add.at(counts, (folds.astype(int), np.array(labels)), 1)
            unevenness = np.ptp(counts, axis=0).max()
            require(unevenness <= 1, "A class is spread unevenly. Bring classmates together first.")
            sizes = counts.sum(axis=1)
            require(np.ptp(sizes) <= 1, "The folds' sizes differ. Do not restart the deal for each class.")


def allowed_gap(answer: Any) -> None:
    expect(
        answer,
        2 * sqrt(10),
        "Turn each deviation into the variance of a mean, and add the two variances.",
        (20, "Those deviations are between folds. A mean of ten folds varies less, by a factor of √10."),
        (28 / sqrt(10), "Variances add; standard errors do not."),
        (sqrt(10), "That is one standard error; the rule allows two."),
        (2, "Two points is only the floor. Here twice the standard error is larger."),
    )


def lucky_guessers(answer: Any) -> None:
    expect(
        answer,
        40,
        "Find the chance p that one guesser gets 12 or more, then the chance that all m of them fail.",
        (29, "The chances do not simply add up, since two guessers can both be lucky. Use 1 − (1 − p)ᵐ."),
        (50, "Count 12 or more right answers, not exactly 12."),
        (188, "That is for 13 or more. Note that binom.sf(k) is the chance of more than k."),
        (39, "Just short of one half. Round up."),
        rtol=0,
    )


def shrunken_axis(answer: Any) -> None:
    expect(
        answer,
        1 / sqrt(17),
        "A class's variance along the axis is that within a mode plus that between its two modes.",
        (1 / 17, "That is the factor for squared distances."),
        (1 / 4, "Each mode's own variance counts too."),
        (1 / sqrt(65), "A mode lies 4 from the centre of its class; 8 is the gap between the two modes."),
        (1 / sqrt(21), "That is the variance of all the data. Use the variance within one class."),
        (sqrt(17), "Whitening divides by the deviation."),
    )


def neighbours_kept(answer: Any) -> None:
    expect_call(
        answer,
        [[[0.0, 0], [1, 5], [3, 0], [4, 5], [9, 0], [10, 0]], [[0.0], [1], [3], [4], [9], [10]]],
        1 / 3,
        "Find each row's nearest other row twice, once in each array, and compare the row numbers.",
        (1, "Every row is nearest to itself. Leave it out."),
        (2, "That is the count; return the share."),
        (2 / 3, "That is the share that changed."),
    )
    expect_call(answer, [[[0.0], [1], [3]], [[0.0], [-2], [-6]]], 1, "Compare the rows, not their distances.")


def idle_features(answer: Any, accuracy: Any) -> None:
    count = float(numbers(answer, ()))
    require(count in range(1001), "Give a whole number of columns, from 0 to 1000.")
    score = accuracy(int(count))
    advice = "Noise grows slowly: try doubling the count." if count >= 10 else "Try dozens of columns."
    require(score < 75, f"1-NN still gets {score:.0f}%. {advice}")


def noisy_test_set(answer: Any) -> None:
    expect(
        answer,
        74,
        "A prediction matches a test label in two ways. Add their chances.",
        (72, "A wrong prediction on a flipped label is also counted as right."),
        (70, "The two error rates do not simply add: sometimes they cancel."),
        (0.74, "Give it in percent."),
    )


def enough_voters(answer: Any) -> None:
    expect_call(
        answer,
        [0.2, 0.1],
        5,
        "The number of flipped neighbours is binomial. Add the chances of every wrong majority.",
        (3, "Three voters fail 10.4% of the time: count every wrong majority, from the smallest up."),
        (1, "One voter is wrong 20% of the time. Note that binom.sf(j) is the chance of more than j."),
        (2, "An even vote can tie. Try odd sizes only."),
    )
    expect_call(answer, [0.05, 0.1], 1, "Begin at k = 1, which may already be enough.")
    expect_call(answer, [0.2, 0.01], 13, "Use the second argument: a smaller risk needs more voters.")


def targeted_noise(answer: Any, train: tuple[Floats, Ints], test: tuple[Floats, Ints]) -> None:
    rows, labels = train
    given = numbers(answer)
    require(given.ndim == 1 and len(given) <= 20, "Give a list of at most 20 row numbers.")
    require(np.isin(given, range(len(rows))).all(), f"Row numbers are whole, from 0 to {len(rows) - 1}.")
    chosen = given.astype(int)
    noisy = labels.copy()
    noisy[chosen] = 1 - labels[chosen]
    before, after = (100 * KNN(15).fit(rows, y).score(*test) for y in (labels, noisy))
    require(
        before - after >= 6,
        f"Accuracy went from {before:.0f}% to {after:.0f}%. Scattered flips are outvoted: "
        "where would they form a majority?",
    )


def sign_test(answer: Any) -> None:
    expect_call(
        answer,
        [[9.0, 9, 9, 9, 1, 5], [7.0, 8, 6, 7, 2, 5]],
        12 / 32,
        "Count the wins and the losses. Under a fair coin, the smaller count is binomial.",
        (6 / 32, "That is one tail. A split as uneven the other way counts too."),
        (10 / 32, "That is exactly this split. More uneven ones count too."),
        (14 / 64, "A tie is no win. Leave it out."),
        (44 / 64, "A tie is no loss. Leave it out."),
    )
    expect_call(answer, [[1.0, 2], [2.0, 1]], 1, "For an even split the two tails overlap. Cap the sum at 1.")
    expect_call(answer, [[1.0, 1, 1], [2.0, 2, 2]], 1 / 4, "The order of the two methods must not matter.")


def sets_needed(answer: Any) -> None:
    expect(
        answer,
        145,
        "Set the critical difference to 1, square both sides, and solve for N.",
        (144, "With that many the critical difference is still just above 1. Round up."),
        (47, "q is outside the root, so it is squared too."),
        (116, "The formula has k(k + 1), not k(k − 1)."),
        rtol=0,
    )


def spoiler(answer: Any, scores: Floats) -> None:
    table = np.column_stack([scores, numbers(answer, (len(scores),))])
    first, second, _ = rankdata(-table, axis=1).mean(axis=0)
    require(
        second < first,
        f"A's mean rank is {first:.1f} and B's is {second:.1f}. "
        "C changes their gap only on a set where it falls between them. Which sets should those be?",
    )


def tenfold_units(answer: Any) -> None:
    expect(
        answer,
        [100, 1, 10_000],
        "The difference in that feature grows tenfold and its variance a hundredfold. Combine the two.",
        ([10, 1, 100], "Those are the factors for distances; the question is about their squares."),
        ([100, 10, 1000], "The matrix holds variances, which grow with the square of the unit."),
        ([100, 10_000, 1], "The last two are swapped: the inverse is what cancels the unit."),
    )


def corrected_error(answer: Any) -> None:
    expect_call(
        answer,
        [[1.0, 3, 5], 0.2],
        sqrt(4 * (1 / 3 + 1 / 4)),
        "Multiply the sample variance by the bracket, and take the root last.",
        (sqrt(4 / 3), "That is the usual standard error, without the term for overlap."),
        (sqrt(4 * (1 / 3 + 0.2)), "The ratio is test rows to training rows, not to all rows."),
        (sqrt(8 / 3 * (1 / 3 + 1 / 4)), "Use the sample variance: ddof=1."),
        (4 * (1 / 3 + 1 / 4), "That is the variance; take its root."),
    )
    expect_call(answer, [[0.0, 2], 0.5], sqrt(3), "J is the number of differences.")


def standardising_hurts(answer: Any) -> None:
    rows, labels = two_classes(answer, at_least=50)
    raw, standardised = leave_one_out(rows, labels), leave_one_out(scale(rows), labels)
    require(
        raw - standardised >= 15,
        f"1-NN gets {raw:.0f}% raw and {standardised:.0f}% standardised. "
        "Standardising magnifies the columns that vary least: what if there are many, and all useless?",
    )
