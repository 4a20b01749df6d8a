"""Cross-validate the methods on a table; then fit one, predict new rows, or explain a row."""

import warnings
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.exceptions import ConvergenceWarning
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from lddmkit.compare.coding import Coder, sources
from lddmkit.compare.methods import Estimators, Link, Method, Methods, choose, plan, resolve
from lddmkit.compare.new_rows import NewRows
from lddmkit.compare.options import option
from lddmkit.compare.ranking import METRICS, Answers, evaluate, guess, rank, verdict
from lddmkit.compare.related import in_order
from lddmkit.compare.table import Table, read_table
from lddmkit.compare.words import Notes, find_name, on_lines, quoted, tally, tidy
from lddmkit.folds import deal_rows
from lddmkit.phrases import count
from lddmlib.arrays import Bools, Ints
from lddmlib.explanation import Effects, Explanation, weigh_features
from lddmlib.validation import check_count

EXPLAINERS = ("LDDMPlus", "LDDM")  # in order of preference
Name = str | None


class Reasons(NamedTuple):
    """Why `method` gave the row on `line` its class."""

    method: str
    line: Hashable
    effects: Effects  #: How each column's value moves the prediction.
    votes: Explanation | None  #: The voters, numbered by line; only LDDM and LDDMPlus have them.
    truth: str | None  #: The table's class for that line; None for a new row.


class Forecast(NamedTuple):
    """A method's answers for new rows. Printing it gives their number, and notes on what is unusual."""

    method: str
    classes: pd.Series  #: The predicted class of each line.
    probabilities: pd.DataFrame  #: One column for each class.
    rows: NewRows  #: The rows as they were read, with the `notes`.

    def __str__(self) -> str:
        lead = f"{self.method}, fitted on the whole table, predicts {count(len(self.classes), 'row')}"
        return "\n  ".join([f"{lead} of {self.rows.path.name}: {tally(self.classes)}", *self.rows.notes])


@dataclass(frozen=True, eq=False)
class Comparison:
    """What `compare` found. Printing it gives the ranking. A `method` is by default the one `used`."""

    table: Table
    scores: pd.DataFrame  #: One row per method, best first; accuracies are in per cent.
    predictions: pd.DataFrame  #: Each method's prediction for each line, made while it was held out.
    probabilities: pd.DataFrame  #: The held-out probabilities, under the method and then the class.
    fold_of: pd.Series  #: The fold, from 1, in which each line was held out.
    verdict: str  #: What the scores allow one to say; then what was changed, and what failed.
    notes: Notes  #: What was skipped, sampled or went wrong.
    guessing: float  #: The score of the best answer that ignores the columns.
    used: str  #: The method named in `use`, or else the first.
    explainer: Name  #: LDDMPlus or LDDM, if either was scored.
    metric: str
    folds: int
    seed: int
    own: Estimators
    _entries: dict[str, Method]
    _links: dict[str, list[Link]]
    _subjects: Ints
    _fits: dict[Any, Pipeline] = field(default_factory=dict)

    @property
    def summary(self) -> pd.DataFrame:
        """The ranking as text: the chosen score ± its spread over the folds, and one other to set beside it."""
        metric = METRICS[self.metric]
        scores = self.scores
        other = "balanced accuracy" if self.metric == "accuracy" else "accuracy"
        spread = scores["score"].map(metric.number) + " ± " + scores["score_sd"].map(metric.number)
        heading = metric.title + " (%)" * metric.is_percent
        beside = scores[other.replace(" ", "_")].round(1)
        return pd.DataFrame({"rank": scores["rank"], heading: spread, f"{other} (%)": beside.map(str)})

    def __str__(self) -> str:
        return f"{self.summary.to_string(index_names=False, col_space=6)}\n{self.verdict}"

    def fit(self, method: Name = None) -> Pipeline:
        """Fit a method on all rows. The pipeline takes a DataFrame of raw columns, and can be pickled."""
        model = self._model(self._name(method), 0)
        picks_its_own = columns_for(model["method"], self.table) is not self.table.X
        reading = FunctionTransformer(None if picks_its_own else self.table.reader.pick)
        return Pipeline([("columns", reading), *model.steps])

    def predict(self, new: Any, method: Name = None, *, sheet: Name = None) -> Forecast:
        """Predict the rows of a file or DataFrame, whose columns are matched by name, as `fit` would.

        A method keeps its own prediction, so the notes list the lines on which another class is likelier.
        """
        rows = new if isinstance(new, NewRows) else self.table.reader.read(new, sheet)
        model = self._model(name := self._name(method), 0)
        X = columns_for(model["method"], self.table, rows)
        odds = pd.DataFrame(model.predict_proba(X), X.index, model.classes_)
        classes = pd.Series(model.predict(X), X.index, name="prediction")
        if len(lines := X.index[classes != odds.idxmax(axis=1)]):
            note = (
                f"Another class is likelier than the predicted one on {on_lines(lines)}. The method makes its own "
                "choice, or favours small classes under balanced accuracy; the probabilities come from its record."
            )
            rows = rows._replace(notes=[*rows.notes, note])
        return Forecast(name, classes, odds, rows)

    def explain(self, line: Any = None, method: Name = None, *, forecast: Forecast | None = None) -> Reasons:
        """Take apart the prediction for a line (by default, the first) of the table, or of a `forecast`.

        A line of the table is explained by the model that was trained without it.
        """
        table = self.table
        name = self._name(method or (forecast and forecast.method))
        rows = forecast.rows if forecast else table
        line = check_line(rows.X.index, line)
        fold = 0 if forecast else self.fold_of.loc[line]
        model = self._model(name, fold)
        trained_on = self.fold_of.to_numpy() != fold
        X = columns_for(model["method"], table)
        query = columns_for(model["method"], table, rows).loc[[line]]
        with threadpool_limits(1):
            effects = weigh_features(model, query, X[trained_on], self.seed)
        changes = effects.changes.rename(dict(zip(X, table.X, strict=True)))
        values = rows.typed.loc[line, changes.index].replace("", "(blank)")
        prediction = table.y[table.targets == effects.prediction].iloc[0]
        votes = None
        if name in EXPLAINERS and name not in self.own:
            raw = model["method"].estimator_.explain(model["coder"].transform(query)[0])
            line_of = dict(enumerate(X.index[trained_on]))
            class_of = dict(enumerate(table.y.unique()))
            source_of = {f"x{place}": source for place, source in enumerate(model["coder"].sources_)}
            votes = Explanation(
                raw.votes.rename(index=line_of, columns=class_of).rename_axis("line"),
                raw.baseline.rename(class_of),
                raw.features.groupby(source_of).sum().sort_values(ascending=False, kind="stable"),
                raw.labels.map(class_of).rename(line_of),
            )
        truth = None if forecast else table.y.loc[line]
        return Reasons(name, line, Effects(prediction, effects.start, changes, values), votes, truth)

    def explain_lines(self, lines: Sequence[Hashable] = (None,)) -> list[Reasons]:
        """Each line's reasons by the method in use, and by the one that has voters."""
        methods = dict.fromkeys([self.used, self.explainer or self.used])
        return [self.explain(line, name) for line in lines for name in methods]

    def _name(self, method: Any) -> str:
        """The scored method that the user means."""
        if (name := resolve(method or self.used, self.own)) not in self.predictions:
            raise ValueError(f"{name} was not scored. Give it to `compare`, in `methods` or as `use`.")
        return name

    def _model(self, name: str, fold: int) -> Pipeline:
        """The model that was trained without `fold`, exactly as it was scored. Fold 0 leaves nothing out."""
        if (name, fold) not in self._fits:
            with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
                model = train(
                    self.table, self._entries[name], self.fold_of.to_numpy() != fold, self._subjects
                )
            self._fits[name, fold] = model.set_params(method__link=self._links[name][fold])
        return self._fits[name, fold]


def train(table: Table, method: Method, rows: Bools, subjects: Ints) -> Pipeline:
    """Fit a copy of the method to these rows. The pipeline takes what `columns_for` gives."""
    coder = FunctionTransformer() if _picks_columns(method) else Coder(table.reader.kept)
    features = coder.fit_transform(columns_for(method, table)[rows])
    fitted = clone(method).fit(features, table.targets[rows], subjects[rows])
    return Pipeline([("coder", coder), ("method", fitted)])


def columns_for(method: Method, table: Table, new: Any = None) -> pd.DataFrame:
    """The columns as they were read; or as they were given, for an estimator that picks its own.

    They are those of the `new` rows, if any are given, and else the table's.
    """
    rows = new or table
    if table.frame is None or rows.frame is None or not _picks_columns(method):
        return rows.X
    return rows.frame.set_axis(table.frame.columns, axis=1)


def _picks_columns(method: Method) -> bool:
    return any(isinstance(part, ColumnTransformer) for part in method.get_params().values())


def check_line(lines: pd.Index, line: Hashable) -> Hashable:
    """Return the line, or the first one if none is given; raise ValueError if it is not in use."""
    if line is None:
        return lines[0]
    if line not in lines:
        raise ValueError(f"Line {line} is not among the rows in use, from {lines[0]} to {lines[-1]}.")
    return line


def compare(
    table: Table | pd.DataFrame,
    methods: Methods | None = None,
    *,
    label: Name = None,
    groups: Name = None,
    metric: str = "accuracy",
    folds: int = 5,
    seed: int = 0,
    use: Name = None,
    progress: bool = False,
    tell: Callable[[str], object] = lambda note: None,
) -> Comparison:
    """Score methods by stratified cross-validation, all on the same folds.

    Parameters
    ----------
    table : Table or DataFrame
        What `read_table` returned. A DataFrame is first read, with `label` and `groups`.
    methods : list or dict, optional
        Names, and your own scikit-learn classifiers; a dict names yours. By default, those that are quick
        enough among LDDM, LDDMPlus, Multi-ML, LDA, LFDA, LMNN, DANN, ADAMENN, kNN, SVM, random-forest,
        logistic-regression and majority-class. ITML, Xing, decision-tree and naive-bayes run if named.
    label, groups : str, optional
        As in `read_table`, for a DataFrame. For its other arguments, such as `ignore`, call it yourself.
    metric : "accuracy", "balanced-accuracy", "auc" or "log-loss"
        The score that ranks the methods.
    folds, seed : int
        The number of folds, and the seed of the folds and of the library's methods.
    use : str, optional
        The method that predicts and explains, in place of the first. It is scored too.
    progress : bool
        Whether to show a bar.
    tell : callable
        Receives each note as it arises, so that what is skipped is known before a long run.

    Returns
    -------
    Comparison
        Print it for the ranking and the verdict. Its `scores`, `predictions` and `probabilities` are
        DataFrames. `predict(new)` classifies new rows, `explain(line)` takes one prediction apart, and
        `fit()` returns a scikit-learn pipeline.

    Examples
    --------
    >>> rows = pd.DataFrame({"mass": [3, 5, 4, 30, 41, 35] * 2, "pet": list("cccddd") * 2})
    >>> compare(rows, ["naive-bayes", "majority-class"], label="pet", folds=2).scores["accuracy"].to_dict()
    {'Naive Bayes': 100.0, 'Majority class': 50.0}
    """
    folds = check_count("folds", folds, 2)
    seed = check_count("seed", seed, 0)
    measure = METRICS[metric := find_name(metric, METRICS, "metric")]
    if isinstance(table, pd.DataFrame) and label is not None:
        table = read_table(table, label, groups=groups)
    elif not isinstance(table, Table) or label or groups:
        raise ValueError("Pass a DataFrame with label=, or a Table from read_table with no label or groups.")
    chosen, own = choose(methods)
    y, classes = pd.factorize(table.y)
    index = table.y.index
    use = use and resolve(use, own)
    fold_of, subjects, notes = _deal(table, y, folds, seed, metric)
    folds = len(set(fold_of))
    n_trained = len(y) - len(y) // folds
    offered, cuts = plan(chosen, n_trained, len(sources(table.X)), seed, None if use in own else use)
    for note in (notes := notes + cuts):
        tell(note)
    labels = table.targets.drop_duplicates().to_numpy()
    entries = {name: Method(estimator, labels, name in own) for name, estimator in (own | offered).items()}
    answers, links, failures = {}, {}, []

    def score(name: str, fold_of: Ints, subjects: Ints) -> tuple[Answers, list[Link]]:
        """Each fold's link is learned from the other folds' answers, and the first, for new rows, from all."""
        method = entries[name]
        raw = Answers(np.empty_like(y), np.empty((len(y), len(classes))))
        others = [fold_of != fold for fold in range(-1, folds)]
        for rows in others[1:]:
            model = train(table, method, rows, subjects)
            queries = model["coder"].transform(columns_for(method, table)[~rows])
            raw.classes[~rows], raw.probabilities[~rows] = model["method"].answers(queries)
        recalibrates = not hasattr(own.get(name), "predict_proba") and name != "Majority class"
        is_balanced = metric == "balanced-accuracy" and name != "Majority class"
        links = [Link.learn(raw.probabilities[rows], y[rows], recalibrates, is_balanced) for rows in others]
        for rows, link in zip(others, links, strict=True):
            raw.classes[~rows], raw.probabilities[~rows] = link.apply(raw.of(~rows))
        return raw, links

    for name in tqdm(entries, unit="method", disable=not progress, delay=2, leave=False):
        try:
            with warnings.catch_warnings(record=True, action="always") as caught, threadpool_limits(1):
                answers[name], links[name] = score(name, fold_of, subjects)
        except Exception as error:  # one method's failure should not cost the rest
            failures.append(f"{name} failed, and is left out: {tidy(str(error) or repr(error))}")
        if any(warning.category is ConvergenceWarning for warning in caught):
            notes.append(f"{name} stopped at its iteration limit in at least one fold.")
            tell(notes[-1])
    if not answers or (use and use not in answers):
        raise ValueError(" ".join(failures))

    scores = rank(answers, y, fold_of, subjects, metric)
    said = pd.DataFrame({name: classes[answers[name].classes] for name in scores.index}, index)
    shares = {name: pd.DataFrame(answers[name].probabilities, index, classes) for name in said}
    guessing = evaluate(measure, guess(y), y, fold_of).score
    changes = list(table.changes)
    if table.grouping and (name := next((name for name in said if name != "Majority class"), "")):
        with warnings.catch_warnings(action="ignore"), threadpool_limits(1):
            singly, _ = score(name, dealt := deal_rows(y, folds, seed), np.arange(len(y)))
        other = evaluate(measure, singly, y, dealt).score
        if measure.sign * (other - scores["score"][name]) > scores["score_sd"][name] / 2:
            changes[0] += (
                f" With the rows dealt one by one, {name} would seem to reach {measure.phrase(other)}. That flatters "
                "it: it would be tested on rows very like those that it had learned, which new cases are not."
            )
    return Comparison(
        table=table,
        scores=scores,
        predictions=said,
        probabilities=pd.concat(shares, axis=1, names=["method", "class"]),
        fold_of=pd.Series(fold_of + 1, index),
        verdict="\n".join([verdict(table, scores, said, metric, guessing), *changes, *failures]),
        notes=notes + failures,
        guessing=guessing,
        used=use or scores.index[0],
        explainer=next((name for name in EXPLAINERS if name in said and name not in own), None),
        metric=metric,
        folds=folds,
        seed=seed,
        own=own,
        _entries=entries,
        _links=links,
        _subjects=subjects,
    )


def _deal(table: Table, y: Ints, folds: int, seed: int, metric: str) -> tuple[Ints, Ints, Notes]:
    """Each row's fold and subject, and notes; or a refusal, if the folds could not be trained on or scored."""
    grouping = table.grouping
    notes = []
    if grouping and grouping.noun == "stretch":
        grouping = in_order(table.X, y, folds)
    subjects = grouping.groups if grouping else np.arange(len(y))
    spread = pd.Series(subjects).groupby(table.y.to_numpy()).nunique()
    if grouping and 1 < (most := spread.nlargest(2).min()) < folds:
        folds = most
        notes = [f"There are {most} folds, so that each can hold two classes."]
    if folds > len(y):
        raise ValueError(f"{option('folds')} is {folds}, but the table has only {table.size_of()}.")
    fold_of = grouping.deal(y, folds, seed) if grouping else deal_rows(y, folds, seed)
    if metric == "auc" and table.y.groupby(fold_of).nunique().min() < 2:
        raise ValueError(f"AUC needs two classes in every fold. Lower {option('folds')}.")
    if rare := quoted(spread.index[spread < folds]):
        notes.append(f"Classes with fewer groups, or rows, than there are folds are hard to learn: {rare}.")
    return fold_of, subjects, notes
