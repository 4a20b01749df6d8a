"""With no option, the scores are true of new rows, and tables that need nothing are left alone."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_digits
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import AdaBoostClassifier, StackingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

from lddmkit.compare import compare, read_table
from lddmkit.compare.methods import Link
from lddmkit.compare.ranking import Answers, rank
from lddmkit.folds import deal_groups, stretches
from lddmlib.datasets import load


def noise(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


def frame(X, kind, **more):
    return pd.DataFrame(np.round(X, 3)).add_prefix("v").assign(**more, kind=kind)


def shuffled(table):
    return table.sample(frac=1, random_state=0)


def herd(n_cows=30, visits=5):
    """Each cow is easy to recognise, and nothing tells whether a new one is lame."""
    cow = np.repeat(np.arange(n_cows), visits)
    return frame(noise(n_cows, 8, seed=3)[cow] + noise(len(cow), 8) / 4, cow % 2), pd.Series(cow)


HERD, COW = herd()
FEW_COWS, ONE_OF_FEW = herd(8, 15)
TWICE = pd.Series(np.arange(160) // 2)
RELATED = {
    "a subject's column": (shuffled(HERD.assign(SubjectNo=COW)), COW),
    "a column of any name": (shuffled(HERD.assign(tag=COW + 100)), COW),
    "names alone": (frame(noise(150, 2), COW % 2, tag=COW.map("cow {}".format)), COW),
    "a trait": (shuffled(HERD.assign(height=noise(30).round(3)[COW])), COW),
    "an id's stem": (shuffled(HERD.assign(ref=[f"farm_C{n // 5}-{n % 5}" for n in range(150)])), COW),
    "names like 207a": (HERD.assign(SubjectNo=COW.map(lambda cow: f"{cow}{'a' * (cow == 7)}")), COW),
    "names like 1988F2": (frame(noise(150, 2), COW % 2, tag=COW.map("1988F{}".format)), COW),
    "runs": (HERD, COW),
    "eight subjects": (shuffled(FEW_COWS.assign(animal=ONE_OF_FEW.map("a{}".format))), ONE_OF_FEW),
    "copies": (shuffled(frame(noise(80, 7).round()[TWICE], (noise(80, seed=1) > 0)[TWICE])), TWICE),
}


@pytest.mark.parametrize("case", RELATED)
def test_related_rows_share_a_fold(case):
    rows, subject = RELATED[case]
    found = compare(rows, ["kNN"], label="kind")
    assert set(found.fold_of.groupby(subject).nunique()) == {1}
    assert not {"SubjectNo", "tag", "ref", "animal"} & set(found.table.X)
    assert found.verdict.startswith("Nothing clearly beats")
    assert "stay in one fold" in found.verdict
    assert '`groups="none"`' in found.verdict


def test_the_other_score_is_the_one_that_the_option_gives():
    free = compare(HERD, ["kNN"], label="kind", groups="none")
    assert free.scores["accuracy"]["kNN"] > 95
    said = f"would then get accuracy {free.scores['accuracy']['kNN']:.1f}%"
    assert said in compare(HERD, "kNN", label="kind").verdict


def test_an_ignored_column_still_names_the_subjects():
    assert read_table(RELATED["eight subjects"][0], "kind", ignore="animal").groups.nunique() == 8
    assert read_table(RELATED["names alone"][0], "kind", ignore="tag").groups.nunique() == 30


def test_numbered_subjects_are_known_by_their_repeated_measures():
    rat = np.arange(72) // 6
    rows = frame(noise(72, 2), rat // 4, rat=rat + 1)
    assert read_table(rows, "kind").groups is None  # this could as well be a finer label
    table = read_table(shuffled(rows.assign(week=np.arange(72) % 6)), "kind")
    assert (table.groups.name, table.groups.nunique(), list(table.X)) == ("rat", 12, ["v0", "v1", "week"])


def test_rows_in_time_are_held_out_in_stretches():
    walks = noise(240, 6).cumsum(axis=0)
    found = compare(frame(walks[:, 1:], walks[:, 0] > np.median(walks[:, 0])), ["kNN"], label="kind")
    assert found.fold_of.groupby(found.table.y).is_monotonic_increasing.all()
    free = compare(read_table(found.table.frame.assign(kind=found.table.y), "kind", groups="none"), ["kNN"])
    assert found.scores["accuracy"]["kNN"] < free.scores["accuracy"]["kNN"] - 8


def test_stretches_end_where_subjects_do():
    subject = np.repeat(np.arange(23), np.arange(23) % 3 + 4)
    runs = stretches(np.eye(23)[subject], np.zeros(len(subject), int), 5)
    assert set(pd.Series(runs).groupby(subject).nunique()) == {1}
    assert len(set(runs)) == 5


def survey():
    answers = noise(600, 4) > 0
    return frame(answers.astype(int), answers.sum(axis=1) + noise(600, seed=1) > 2)


def shipped(name):
    X, y = load(name, as_frame=True)
    return X.assign(kind=np.asarray(y))


DESIGN = np.array(list(product(range(4), repeat=4)))
DIGITS = load_digits()
SIZES = np.sort(noise(150))[:, None] + noise(150, 4) / 10
CLEAN = {
    "survey": survey,
    "sorted survey": lambda: survey().sort_values("kind"),
    "a full design in order": lambda: frame(DESIGN, DESIGN[:, 0] * DESIGN[:, 1] > DESIGN[:, 2:].sum(axis=1)),
    "sorted by size": lambda: frame(SIZES, SIZES[:, 0] > SIZES[:, 1]).sort_values("v2"),
    "sorted by categories": lambda: (
        survey().assign(v4=noise(600, seed=2)).sort_values(["v0", "v1", "v2", "v3"])
    ),
    "pixels": lambda: (
        frame(DIGITS.data[::4], DIGITS.target[::4]).pipe(shuffled).loc[:, lambda t: t.std() > 0]
    ),
    "well apart": lambda: frame(noise(100, 2) + 9 * (np.arange(100) % 2)[:, None], np.arange(100) % 2),
    "three kinds of customer": lambda: survey().assign(customer=list("abc") * 200),
    **{name: lambda name=name: shipped(name) for name in ("iris", "wine", "wdbc", "car")},
}


@pytest.mark.parametrize("case", CLEAN)
def test_clean_tables_are_left_alone(case):
    table = read_table(rows := CLEAN[case](), "kind")
    assert (table.groups, table.changes, table.X.shape[1]) == (None, [], rows.shape[1] - 1)


def test_sorting_a_survey_hardly_moves_its_score():
    as_is, by_class = (compare(CLEAN[case](), "kNN", label="kind") for case in ("survey", "sorted survey"))
    assert by_class.scores["accuracy"]["kNN"] == pytest.approx(as_is.scores["accuracy"]["kNN"], abs=4)


ROW = np.arange(90)
LEAKS = {
    "a copy with slips": (
        np.where(ROW % 45 == 0, 1, ROW // 30) + 5,
        "goes with one class: alone it scores 98.9%",
    ),
    "a finer label": (ROW % 3 * 3 + ROW // 30, "goes with one class"),
    "case numbers": (ROW + 7001, "counts the rows"),
    "blanks": (np.where(ROW < 30, np.nan, noise(90)), "whether it is blank"),
    "what the label was cut from": (np.sort(np.random.default_rng(0).random(90)), "cut from its range"),
}


@pytest.mark.parametrize("case", LEAKS)
def test_a_leak_is_left_out(case):
    rows = frame(noise(90, 2, seed=1), ROW // 30, extra=LEAKS[case][0])
    found = compare(rows, ["kNN"], label="kind", folds=2)
    assert "extra" not in found.table.X
    assert LEAKS[case][1] in found.verdict
    assert '`keep=["extra"]`' in found.verdict
    assert "extra" in read_table(rows, "kind", keep="extra").X


@pytest.mark.parametrize(("wild", "rows"), [(-9999, slice(0, None, 15)), (8e4, slice(0, 1))])
def test_wild_cells_cost_a_linear_method_little(wild, rows):
    X = noise(200, 2)
    kind, spoilt = X.sum(axis=1) > 0, X.copy()
    spoilt[rows, 0] = wild

    def score(X, **options):
        return (
            compare(read_table(frame(X, kind), "kind", **options), "logistic-regression")
            .scores["score"]
            .iloc[0]
        )

    assert score(spoilt) > score(X) - 4 > score(spoilt, keep="v0") + 10


def test_each_method_decides_for_balanced_accuracy():
    is_fraud = np.arange(400) % 12 == 0
    rows = frame(noise(400, 2) + 1.2 * is_fraud[:, None], np.where(is_fraud, "fraud", "fair"))
    methods = ["kNN", "SVM", "logistic-regression", GaussianNB()]
    plain = compare(rows, methods, label="kind")
    balanced = compare(rows, methods, label="kind", metric="balanced-accuracy")
    assert '"fraud" has 34 rows' in plain.verdict
    assert (balanced.scores["balanced_accuracy"] - plain.scores["balanced_accuracy"]).min() > 3
    new = pd.DataFrame({"v0": [1.0], "v1": 1.0})
    assert [each.predict(new, "logistic-regression").classes[0] for each in (plain, balanced)] == [
        "fair",
        "fraud",
    ]


def test_probabilities_on_noise_are_the_classes_shares():
    rows = frame(noise(200, 3), noise(200, seed=1) > 0.5)
    found = compare(rows, ["kNN", "LDDM", "decision-tree"], label="kind", metric="log-loss", folds=3)
    assert found.scores["log_loss"].max() < found.guessing + 0.03
    assert found.predict(rows, "decision-tree").probabilities[True].between(0.15, 0.45).all()


def test_the_link_recovers_true_probabilities_from_overconfident_ones():
    truth = np.random.default_rng(0).dirichlet([3, 2, 1], 4000)
    y = (np.random.default_rng(1).random((4000, 1)) > truth.cumsum(axis=1)).sum(axis=1)
    shares = truth**2 / (truth**2).sum(axis=1, keepdims=True)
    found = Link.learn(shares, y, True, False).apply(Answers(y, shares)).probabilities
    assert np.abs(found - truth).mean() < 0.015 < np.abs(shares - truth).mean() / 4


class Spy(DummyClassifier):
    seen = []  # noqa: RUF012

    def fit(self, X, y, groups=None):
        Spy.seen.append(set(pd.Series(groups).value_counts()))
        return super().fit(X, y)


@pytest.mark.parametrize(
    "method",
    [
        make_pipeline(Spy()),
        GridSearchCV(Spy(), {"strategy": ["prior"]}, cv=2),
        CalibratedClassifierCV(Spy(), cv=2, ensemble=False),
        CalibratedClassifierCV(GridSearchCV(make_pipeline(Spy()), {}, cv=2), cv=2),
    ],
)
@pytest.mark.parametrize("groups", ["patient", None])
def test_whole_subjects_reach_an_estimator_however_deep(method, groups):
    Spy.seen.clear()
    found = compare(HERD.assign(patient=COW), [method], label="kind", groups=groups, folds=2)
    found.fit()
    assert found.notes == []
    assert Spy.seen[:2] + Spy.seen[-1:] == [{5}] * 3
    assert found.table.size_of((HERD["kind"] == 0).to_numpy()) == "75 rows from 15 patients"


def test_a_search_over_an_estimator_that_refuses_routing():
    search = GridSearchCV(AdaBoostClassifier(n_estimators=2), {}, cv=2)
    assert compare(HERD.assign(tag=COW), [search], label="kind", groups="tag", folds=2).notes == []


@pytest.mark.parametrize(
    "method",
    [
        make_pipeline(CalibratedClassifierCV(GaussianNB(), cv=2, ensemble=False)),
        StackingClassifier([("bayes", GaussianNB())], cv=2),
    ],
)
def test_estimators_that_would_drop_the_groups_are_scored(method):
    assert compare(HERD.assign(tag=COW), [method], label="kind", groups="tag", folds=2).notes == []


def test_no_fold_is_empty_however_uneven_the_groups():
    groups = np.repeat(np.arange(5), [90, 1, 1, 2, 6])
    assert set(deal_groups(groups % 2, groups, 5, 0)) == set(range(5))


def test_a_class_in_one_group_is_refused_or_noted():
    with pytest.raises(ValueError, match="trained on a single class"):
        compare(HERD.assign(tag=COW, kind=COW == 0), ["kNN"], label="kind", groups="tag")
    rows = HERD.assign(tag=COW, kind=HERD["kind"].where(COW > 0, 2))
    assert "fewer groups" in compare(rows, ["SVM"], label="kind", groups="tag", folds=2).notes[0]


def test_under_auc_guessing_is_behind_whoever_beats_it():
    rows = frame(noise(63, 2) + 1.3 * (np.arange(63) % 3 == 0)[:, None], np.arange(63) % 3 == 0)
    methods = ["logistic-regression", "majority-class", DummyClassifier()]
    scores = compare(rows, methods, label="kind", metric="auc").scores
    assert scores["beats_guessing"].tolist() == [True, False, False]
    assert scores["clearly_behind"].tolist() == [False, True, True]


def test_equals_share_first_place_and_nobody_is_behind():
    verdict = compare(survey(), {"a": LogisticRegression(), "b": LogisticRegression()}, label="kind").verdict
    assert "a, b share first place" in verdict
    assert "behind" not in verdict


def test_a_tie_does_not_go_to_our_method():
    y = np.arange(20) % 2
    answers = dict.fromkeys(["LDDMPlus", "LDDM", "SVM", "Majority class"], Answers(y, np.eye(2)[y]))
    scores = rank(answers, y, np.arange(20) // 10, np.arange(20), "accuracy")
    assert scores.index[:2].tolist() == ["Majority class", "SVM"]
    assert set(scores["rank"]) == {1}
