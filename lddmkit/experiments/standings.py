"""What a contest found: its table, ranks and tests, and the forms in which they are shown."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from html import escape
from itertools import combinations, permutations
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from lddmkit.analysis.paired import Effect, fold_test, holm, paired_test
from lddmkit.analysis.printed import printed_accuracies
from lddmkit.analysis.ranks import critical_difference, friedman_p, mean_ranks
from lddmkit.experiments.splits import Split
from lddmkit.experiments.tuning import accuracy
from lddmkit.latex import latex_table
from lddmkit.phrases import count
from lddmlib.validation import check_choice

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PLACE = ["dataset", "setting"]
ALPHA = 0.05
POINTS = dict.fromkeys(["gain", "low", "high"], 2)  # decimals


@dataclass(frozen=True, repr=False, eq=False)
class Standings:
    """The result of `contest`. In a notebook it shows its table, ranks and tests.

    Ranks and tests count a data set once, by the mean of its training sizes, since those share their rows.
    They use the folds that every method finished, and leave out a method that finished none.

    Attributes
    ----------
    rows : DataFrame
        A row for each finished fold, in the columns of `results/folds/uci.csv`.
    failures : DataFrame
        A row for each fold on which a method raised, with the `error`.
    methods : tuple of str
        The names of your methods.
    rivals : tuple of str
        The names of the others.
    paper : int
        Whose protocol was followed.
    scalings : tuple of str
        The forms of the features that were run. All but `rows` and `failures` describe the first.
    protocol : str
        The protocol's name in captions.
    tuning : str
        A sentence that says what the validation rows chose for each method.
    notes : tuple of str
        A sentence on anything that was left out: sets, after Ctrl-C, or a part of a grid that raised.
    baseline : str or None
        What `with_baseline` was given.

    Examples
    --------
    >>> from lddmkit.experiments import contest
    >>> result = contest({}, sets=["iris", "wine"], rivals=["k-NN", "LMNN"], progress=False)
    >>> result.on("standardised").table.shape  # two sets at two training sizes, and two methods
    (4, 2)
    """

    rows: pd.DataFrame
    failures: pd.DataFrame
    methods: tuple[str, ...]
    rivals: tuple[str, ...]
    paper: int
    scalings: tuple[str, ...]
    protocol: str
    tuning: str
    notes: tuple[str, ...]
    _refit: Callable[..., tuple[Any, Split]]
    baseline: str | None = None

    def on(self, scaling: str) -> Self:
        """Return the same contest's `Standings` for another `scaling` of the features: "raw" or "standardised"."""
        check_choice("The scaling", scaling, self.scalings)
        return replace(self, scalings=tuple(dict.fromkeys([scaling, *self.scalings])))

    def with_baseline(self, name: str) -> Self:
        """Return the standings with your methods tested against this one alone: a rival, or one of your own.

        Holm's correction then pays for those tests only, and `to_latex` marks what differs from the baseline.
        """
        return replace(self, baseline=self._check_name(name))

    @property
    def table(self) -> pd.DataFrame:
        """Mean test accuracy in percent: a row for each set and training size, and a column for each method."""
        return _by_place(self._folds()).mean().round(2)

    @property
    def by_set(self) -> pd.DataFrame:
        """The table that is ranked and tested: one mean accuracy for each set and method."""
        by_size = _by_place(self._shared_folds()).mean()
        return by_size.groupby("dataset", sort=False).mean().round(2)

    @property
    def ranks(self) -> pd.Series:
        """Each method's mean rank over the sets, from the best (1) down."""
        return mean_ranks(self.by_set).dropna().sort_values(kind="stable").rename("mean rank")

    @property
    def friedman_p(self) -> float:
        """The chance of ranks this uneven if all methods were equal; NaN without three methods and two sets."""
        by_set = self.by_set
        if by_set.shape[0] < 2 or by_set.shape[1] < 3:
            return np.nan
        return 1.0 if by_set.nunique(axis=1).max() == 1 else friedman_p(by_set)

    @property
    def tests(self) -> pd.DataFrame:
        """Each of your methods against each other method, or the baseline, by the paired test over the sets.

        `gain` is the mean lead in points, with a 95% interval from `low` to `high`. `p_holm` allows for all
        the tests in this table.
        """
        by_set, lines = self.by_set, []
        for mine, rival in self._pairs(by_set):
            gains = (by_set[mine] - by_set[rival]).round(2)
            record = (gains > 0).sum(), (gains == 0).sum(), (gains < 0).sum()
            lines.append((mine, rival, *record, *paired_test(gains)))
        tests = pd.DataFrame(lines, columns=["method", "rival", "wins", "ties", "losses", *Effect._fields])
        return tests.assign(p_holm=holm(tests.p)).round(POINTS).set_index(["method", "rival"])

    @property
    def tests_within_sets(self) -> pd.DataFrame:
        """The same pairs on each set and training size, by the paired test over the folds.

        `p_holm` allows for all the tests on that data set.
        """
        lines = []
        n_train = self._folds("n_train")
        n_test = self._folds("n_test")
        for place, folds in _by_place(self._shared_folds()):
            for pair in map(list, self._pairs(folds)):
                train, test = (counts.loc[folds.index, pair].min(axis=1) for counts in (n_train, n_test))
                n_rows = min(test.sum(), train.max() + test.max())  # folds can test the same rows again
                effect = fold_test(folds[pair[0]], folds[pair[1]], test.mean() / train.mean(), n_rows)
                lines.append((*place, *pair, *effect))
        tests = pd.DataFrame(lines, columns=[*PLACE, "method", "rival", *Effect._fields])
        tests["p_holm"] = tests.groupby("dataset").p.transform(holm)
        return tests.round(POINTS).set_index([*PLACE, "method", "rival"])

    def against(self, rival: str, method: str | None = None) -> pd.DataFrame:
        """Return any two methods side by side, with a row for each set and training size.

        `rival` gives the column `before`, and `method` the column `after`: by default your first other method.
        `printed` is the paper's figure for the rival. The rest is the paired test of after against before.
        """
        pair = self._two(rival, method)
        printed = printed_accuracies().set_index([*PLACE, "method"]).printed.unstack()
        folds = self._folds()[pair]
        both = folds.where(folds.notna().all(axis=1))  # a fold on which one failed counts for neither
        table = _by_place(both).mean().round(2).set_axis(["before", "after"], axis=1)
        table["printed"] = printed.get(rival, np.nan) if rival in self.rivals else np.nan
        tests = replace(self, methods=(pair[1],), rivals=(rival,), baseline=None).tests_within_sets
        return table.join(tests.droplevel(["method", "rival"])[list(Effect._fields)].astype(float))

    def gain_chart(self, rival: str, method: str | None = None) -> "Figure":
        """Return a figure of `against`: the gain on each set and training size, with its 95% interval."""
        from lddmkit.plots import results, style  # workers import this module, and never draw

        before, after = map(self._label, self._two(rival, method))
        gains = self.against(rival, method).sort_values("gain", ascending=False, kind="stable")
        canvas, ax = style.figure(height=1 + 0.22 * len(gains))
        results.effects(ax, gains, f"points that {after} gains on {before}, with 95% intervals")
        return canvas

    def refit(self, dataset: str, setting: str, fold: int, method: str) -> tuple[Any, Split]:
        """Fit and tune a method again on one fold, and return the chosen classifier with its `Split`.

        The arguments name one of `rows`, as in `refit("wine", "80%", 0, "LDDM")`. The split is as the method saw
        it: scaled, and with the training rows' classes numbered from 0 in sorted order. A transformer comes back
        as the first step of a pipeline. On a fold where the method failed, its error is raised.

        Parameters
        ----------
        dataset, setting : str
            A line of `table`.
        fold : int
            The fold's number, from 0.
        method : str
            A column of `table`.

        Returns
        -------
        model : classifier
            Fitted, with the settings that the validation rows chose.
        split : Split
            The rows of that fold.
        """
        self._check_name(method)
        place = dataset, setting, fold
        if place not in (folds := self._folds().index):
            raise ValueError(f"There is no fold {place}. The last is {folds.tolist()[-1]}.")
        model, split = self._refit(self.scalings[0], *place, method)
        now = accuracy(model, split.test)
        then = self._folds().loc[place, method]
        if abs(now - then) > 1e-3 and not self._folds("subsampled").loc[place, method]:
            warnings.warn(
                f"This is not the model that was scored: it gets {now:.1f}% of the test rows right, and that one got "
                f"{then:.1f}%. If you have changed its code or a constant that it reads, run the contest again.",
                stacklevel=2,
            )
        return model, split

    def diagram(self) -> "Figure":
        """Return the critical-difference diagram, with your methods highlighted."""
        from lddmkit.plots import results, style

        ranks = self.ranks.rename(self._label)
        n_sets = len(self.by_set)
        if len(ranks) < 2:
            raise ValueError("A diagram needs two methods that finished the same folds.")
        title = f"{count(n_sets, 'set')}, {self.scalings[0]} features"
        canvas, ax = style.figure(height=1.6 + 0.14 * len(ranks))
        results.rank_diagram(ax, ranks, critical_difference(len(ranks), n_sets), title, self.methods)
        return canvas

    def to_latex(self) -> str:
        """Return each mean ± its deviation over the folds, and the mean ranks, as LaTeX that needs no package.

        Each row's best is bold, unless it lacks failed folds, which may be the hard ones. A mark shows what
        differs significantly from the baseline, or else from your first method.
        """
        table = self.table
        spread = _by_place(self._folds()).std()
        cells = (
            table.map(_number) + spread.map(lambda sd: "" if np.isnan(sd) else f"±{sd:.1f}") + self._marks()
        )
        caption = self._caption().replace("(%)", "(%) ± its standard deviation", 1)
        if self.methods:
            # Each test is of a method against a rival. The mark goes to the one that is not the yardstick.
            yardstick = self.baseline or self.methods[0]
            own, other, sign = ("rival", "method", -1) if self.baseline else ("method", "rival", 1)
            tests = self.tests_within_sets.reset_index()
            for _, test in tests[(tests[own] == yardstick) & (tests.p_holm < ALPHA)].iterrows():
                cells.loc[(test.dataset, test.setting), test[other]] += "•" if sign * test.gain > 0 else "◦"
            caption += (
                f" • Below and ◦ above {self._label(yardstick)}, at the 5% level: a t-test over the folds that "
                "allows for their overlap, with Holm's correction within each set."
            )
            caption += f" Only {', '.join(self.methods)} can be marked." if self.baseline else ""
        complete = table.round(1).mask(self._failed())
        best = complete.eq(complete.max(axis=1), axis=0)
        foot = self.ranks.reindex(table.columns).map(_number)
        return latex_table(cells.rename(columns=self._label), best.to_numpy(), foot, caption)

    def failures_in_words(self) -> list[str]:
        """Return a sentence for each method that failed on some fold, with its first error."""
        return [
            f"{name} failed on {len(failed)} of {len(failed) + (self.rows.method == name).sum()} folds, "
            f"first on {failed.dataset.iloc[0]} with {failed.error.iloc[0]}"
            for name, failed in self.failures.groupby("method", sort=False)
        ]

    def __repr__(self) -> str:
        return "\n\n".join(part if isinstance(part, str) else part.to_string() for part in self._account())

    def _repr_html_(self) -> str:
        parts = (
            f"<p>{escape(part)}</p>" if isinstance(part, str) else part.to_html(border=0)
            for part in self._account()
        )
        # The classes stop MathJax from reading a dollar sign in a name as the start of a formula.
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'

    def _account(self) -> list[str | pd.DataFrame]:
        """The sentences and tables that are shown."""
        shown = self.table.map(_number) + self._marks()
        for scaling in self.scalings:
            shown.loc[("mean rank", scaling), :] = self.on(scaling).ranks.reindex(shown.columns).map(_number)
        shown = shown.rename_axis(index=[None, None]).rename(columns=self._label)
        parts = [self._caption(), shown, *self.notes, *self.failures_in_words()]
        n_sets = len(self.by_set)
        tests = self.tests
        if not np.isnan(self.friedman_p):
            parts.append(f"Friedman's test over {n_sets} sets: p = {self.friedman_p:.2g}.")
        if tests.empty:
            return parts
        heading = f"Paired t-tests over the {n_sets} sets, with Holm's correction:"
        if n_sets == 1:
            tests = self.tests_within_sets.droplevel("dataset")
            heading = "One set only, so paired t-tests over its folds, with Holm's correction:"
        for name in "gain", "low", "high", "p", "p_holm":
            tests[name] = tests[name].map(_number, form="+z.1f" if name in POINTS else ".2g")
        return [*parts, heading, tests.rename(index=self._label, level="rival")]

    def _caption(self) -> str:
        """What the table shows, under which protocol, and what its marks mean."""
        marks = "".join(self._marks().to_numpy().ravel())
        n_folds = _by_place(self._folds()).size()
        folds = "up to " * (n_folds.nunique() > 1) + count(int(n_folds.max()), "fold")
        n_ranked = len(self.by_set)
        n_sets = len(self.table.index.unique("dataset"))
        return (
            f"Mean test accuracy (%) over {folds}, on {self.scalings[0]} features, "
            f"under the protocol of {self.protocol}. {self.tuning} Ranks count each set once."
            + (" * Scored on a sample of the test rows." if "*" in marks else "")
            + (" † Failed on some or all folds; ranks and tests leave those out." if "†" in marks else "")
            + (f" So they cover only {n_ranked} of the {count(n_sets, 'set')}." if n_ranked < n_sets else "")
        )

    def _marks(self) -> pd.DataFrame:
        """The marks of each cell of `table`: * for a sample of the test rows, and † for a failed fold."""
        thinned = _by_place(self._folds("subsampled")).max() == 1
        return thinned.map(lambda flag: "*" * flag) + self._failed().map(lambda flag: "†" * flag)

    def _failed(self) -> pd.DataFrame:
        """For each cell of `table`, whether the method failed on any of its folds."""
        return _by_place(self._folds().isna()).any()

    def _folds(self, value: str = "accuracy") -> pd.DataFrame:
        """A row for each fold and a column for each method, with NaN where it failed."""
        every = pd.concat([self.rows, self.failures])  # so that a fold on which all failed has its place too
        shown = every[every.scaling == self.scalings[0]].set_index([*PLACE, "fold"])
        wide = shown.pivot(columns="method", values=value).astype(float)
        return wide.reindex(shown.index.unique(), columns=[*self.methods, *self.rivals]).rename_axis(
            columns=None
        )

    def _shared_folds(self) -> pd.DataFrame:
        """The folds that all methods finished, so that tests are paired. A method that finished none is left out."""
        return self._folds().dropna(axis=1, how="all").dropna()

    def _pairs(self, table: pd.DataFrame) -> list[tuple[str, str]]:
        """The pairs of columns to test: each of the reader's methods with the baseline, or else with each later one."""
        names = list(table.columns) if len(table) else []
        if self.baseline:
            return [(a, b) for a, b in permutations(names, 2) if a in self.methods and b == self.baseline]
        return [(a, b) for a, b in combinations(names, 2) if a in self.methods]

    def _two(self, rival: str, method: str | None) -> list[str]:
        """The two methods that `against` compares."""
        method = method or next((name for name in self.methods if name != rival), rival)
        if self._check_name(rival) == self._check_name(method):
            raise ValueError(f"Name a second method to compare with {rival!r}.")
        return [rival, method]

    def _check_name(self, name: str) -> str:
        """The name itself, once it is known to be that of a method in this contest."""
        check_choice("The method", name, [*self.methods, *self.rivals])
        return name

    def _label(self, name: str) -> str:
        """The paper's "kNN" would pass for the tuned "k-NN"."""
        return "kNN (k = 1)" if name == "kNN" and name in self.rivals else name


def _by_place(folds: pd.DataFrame) -> Any:
    """The folds in groups, one for each line of the table, in that table's order."""
    return folds.groupby(PLACE, sort=False)


def _number(value: Any, form: str = ".1f") -> str:
    """A formatted number, or a dash for NaN."""
    return "–" if np.isnan(value) else format(value, form)
