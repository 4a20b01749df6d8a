"""Judges for notebooks 01 to 04: distances, LDDM, Multi-ML and the rivals."""

from math import log, log10, sqrt
from typing import Any

import numpy as np

from lddmkit.course.judging import (
    Hint,
    expect,
    expect_call,
    leave_one_out,
    numbers,
    require,
    trying,
    two_classes,
)
from lddmlib.arrays import Floats, Ints


def two_conventions(answer: Any) -> None:
    expect(
        answer,
        sqrt(6),
        "Invert A first; then put the difference a − b on both sides of the inverse.",
        (
            sqrt(18),
            "That is paper 1's formula with paper 2's matrix. Paper 2 measures with the inverse of A.",
        ),
        (6, "That is the squared distance."),
        (18, "Two steps are missing: the inverse of A, and the square root."),
        (sqrt(4.5), "The inverse of a matrix is not the inverse of each of its entries."),
    )


def lowest_direction(answer: Any) -> None:
    expect(
        answer,
        -2,
        "The extremes lie along eigenvectors. Solve det(S − λI) = 0.",
        (1, "That is the best of the two axes. Try a diagonal direction."),
        (4, "That is the largest value; the question asks for the smallest."),
        (0, "S is not positive semi-definite, so the value can fall below zero."),
        (-4, "Right direction, but w must have length 1."),
    )


def metric_to_map(answer: Any) -> None:
    for A in np.array([[5.0, 2], [2, 2]]), np.outer([1.0, 2, 3], [1, 2, 3]):  # the second is singular
        try:
            with trying(answer, A.tolist()) as result:
                W = numbers(result)
                require(W.ndim == 2 and len(W) == len(A), "W needs one row for each feature.")
                if np.allclose(W @ W.T, A):
                    continue
                require(not np.allclose(W @ W.T, A @ A), "Your W Wᵀ is A². Take the eigenvalues' roots.")
                if W.shape == A.shape:
                    require(not np.allclose(W.T @ W, A), "Your W has WᵀW = A. Transpose it.")
                    require(not np.allclose(W * W, A), "The root of each entry is not a root of the matrix.")
                raise Hint("W Wᵀ is not A. Start from A = V Λ Vᵀ, and give half of Λ to each side.")
        except Hint as hint:
            require("positive definite" not in str(hint), f"{hint} Cholesky needs that; eigenvectors do not.")
            require("NaN" not in str(hint), f"{hint} Round-off can push an eigenvalue of 0 below zero.")
            raise


def change_of_units(answer: Any, rows: Floats, labels: Ints) -> None:
    column, factor = numbers(answer, (2,))
    require(column in range(rows.shape[1]), f"The column must be a whole number below {rows.shape[1]}.")
    require(
        abs(factor) > 1, "Shrinking one column only hides it, and the others still tell the classes apart."
    )
    accuracy = leave_one_out(rows * np.where(np.arange(rows.shape[1]) == column, factor, 1), labels)
    in_the_limit = leave_one_out(rows * np.where(np.arange(rows.shape[1]) == column, 1e6, 1), labels)
    advice = "Try a larger factor." if in_the_limit < 65 else "That column knows too much about the class."
    require(accuracy < 65, f"1-NN still gets {accuracy:.0f}%. {advice}")


def tipping_beta(answer: Any) -> None:
    expect(
        answer,
        0.12,
        "S is diagonal here. Write its two entries as functions of β, and see where they cross.",
        (0.16, "There the vertical eigenvalue reaches zero, but it only has to pass the horizontal one."),
        (0.2, "Eq. 3 sums squared distances."),
        (0.24, "Both rivals count, not one."),
        (-0.12, "The rivals' scatter is subtracted, so β comes out positive."),
    )


def kept_directions(answer: Any) -> None:
    expect_call(
        answer,
        [[0.5, 1, 1.5, 3, 10]],
        3,
        "Add up the eigenvalues from the largest down, and stop once the sum exceeds the share.",
        (4, "The eigenvalue that takes the sum past the share is dropped too."),
        (2, "That is the number dropped; return the number kept."),
    )
    expect_call(answer, [[-9.0, 1, 2, 9]], 2, "Negative eigenvalues are kept, and stay out of the total.")
    expect_call(answer, [[4, 4.1, 4.2, 4.3]], 1, "Here the rule would drop everything. Keep one direction.")
    expect_call(answer, [[-3.0, -1]], 2, "With no positive eigenvalue, nothing is dropped.")
    for share, kept in (0.5, 4), (0.9, 2):
        expect_call(answer, [[0.5, 1, 1.5, 3, 10], share], kept, "Use `share`, which need not be 0.8.")


def distant_twin(answer: Any, centre: Floats, scatter: Floats) -> None:
    query = numbers(answer, (2,))
    kept, dropped = np.linalg.eigh(scatter).eigenvectors.T
    require(np.linalg.norm(query - centre) > 99.5, "The query must be at least 100 from the focal sample.")
    distance = abs((query - centre) @ kept)
    if distance >= 0.1:
        require(abs(query @ kept) >= 0.1, "Right direction, but start from the focal sample, not the origin.")
        require(abs((query - centre) @ dropped) > distance, "You moved along the direction that is kept.")
        raise Hint(f"The metric still sees a distance of {distance:.2f}. Follow an eigenvector exactly.")


def burg_both_ways(answer: Any) -> None:
    doubled, halved = 3 * (1 - log(2)), 3 * (log(2) - 0.5)
    expect(
        answer,
        [doubled, halved],
        "A M⁻¹ is a multiple of the 3×3 identity. What are its trace and its determinant?",
        ([halved, doubled], "Right values, in the wrong order: the second argument is the inverted one."),
        ([doubled, doubled], "The divergence is not symmetric. Work out the second value afresh."),
        ([3 - log(2), log(2) - 1.5], "Doubling a 3×3 matrix multiplies its determinant by 8, not by 2."),
        ([doubled / 2, halved / 2], "Those are the Kullback–Leibler divergences; Eq. 5 has no factor ½."),
        ([3 - log10(8), log10(8) - 1.5], "Use the natural logarithm, not that to base 10."),
    )


def project_one_pair(answer: Any) -> None:
    expect_call(
        answer,
        [[[2.0, 1], [1, 3]], [1.0, 0], 6.0],
        [[6, 3], [3, 4]],
        "Put δ on both sides of the update. With p = δᵀPδ, that gives an equation for α.",
        ([[10, 5], [5, 5]], "The update adds αp² to the squared distance, not αp."),
        ([[6, 1], [1, 3]], "That meets the target, but the update must lie along Pδ, not along δ."),
        ([[6, 3], [3, 9]], "That meets the target by scaling every direction. Change only the one along Pδ."),
        ([[7, 6], [6, 8]], "For a 1-D array, v @ v.T is a number. Use np.outer."),
    )
    expect_call(
        answer, [[[1.0, 0], [0, 1]], [1.0, 1], 1.0], [[0.75, -0.25], [-0.25, 0.75]], "α may be negative."
    )


def always_uncertain(answer: Any) -> None:
    rows, labels = two_classes(answer, at_least=4)
    gap = np.linalg.norm(rows[labels == 0].mean(axis=0) - rows[labels == 1].mean(axis=0))
    require(gap <= 1e-6 * rows.std(axis=0).max(), "The class centres differ, so some metric gives a margin.")
    accuracy = leave_one_out(rows, labels)
    require(accuracy == 100, f"The centres coincide, but 1-NN gets {accuracy:.0f}%. Keep classmates closer.")


def lmnn_loss(answer: Any) -> None:
    expect_call(
        answer,
        [[1.0, 4], [3.0, 4.5, 9], 0.25],
        4.375,
        "Every target meets every rival: form the whole table of 1 + target − rival.",
        (4, "The margin of 1 is missing: a rival just beyond a target still pays."),
        (0.75, "A rival that is far enough away pays nothing. Cut the negative terms off at zero."),
        (3.125, "μ weighs the push, and 1 − μ the pull."),
    )
    expect_call(answer, [[2.0], [7.0, 8], 0.5], 1, "With every rival far away, only the pull is left.")
    expect_call(answer, [[2.0], [1.0], 0.5], 2, "A rival inside the target pays the gap and the margin.")


def dann_metric(answer: Any) -> None:
    expect_call(
        answer,
        [[[1.0, 0], [0, 2]], [[1.0, 1], [1, 1]], 3.0],
        [[4, 0.5], [0.5, 1.75]],
        "Multiply out the bracket: the two inverse roots of W meet and become an inverse.",
        ([[4, 0], [0, 1.75]], "`*` multiplies entry by entry. Use `@`."),
        ([[4, 0.5], [0.5, 3.25]], "εI is inside the bracket, so it is multiplied from both sides too."),
        ([[1, 0.5], [0.5, 0.25]], "The term in ε is missing."),
        ([[2, 0.5], [0.5, 0.75]], "Use `epsilon`, which need not be 1."),
    )
    expect_call(
        answer, [[[2.0, 1], [1, 1]], [[0.0, 0], [0, 0]], 1.0], [[1, -1], [-1, 2]], "W need not be diagonal."
    )


def awkward_angle(answer: Any) -> None:
    angle = float(numbers(answer, ()))
    require(min(abs(abs(angle) - np.pi * np.array([0.25, 0.75]))) > 0.02, "Give the angle in degrees.")
    require(10 < angle % 90 < 80, "The stripes still run almost along an axis, which one weight can shrink.")
    require(
        40 <= angle % 90 <= 50, "One feature still says more about the class than the other. Even them out."
    )
