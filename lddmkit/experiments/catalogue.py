"""The experiments by name, each with its arguments in the full run and in the quick one."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from lddmkit.experiments import benchmark, maps, synthetic, timing, uci
from lddmkit.experiments.arms import Arm, on_sets
from lddmkit.experiments.runner import Tasks
from lddmkit.experiments.setups import Methods
from lddmkit.experiments.splits import paper_splits
from lddmlib.datasets import BENCHMARK, LARGE, SHIPPED

PAPER_1_SETS = (
    *("balance-scale", "glass", "image", "ionosphere", "soybean", "tic-tac-toe"),
    *("waveform", "iris", "wine", "wdbc", "car"),
)
PAPER_2_SETS = ("diabetes", "wdbc", "heart", "liver", *(f"failures-lp{number}" for number in range(1, 6)))
BUT_WAVEFORM = tuple(name for name in PAPER_1_SETS if name != "waveform")  # it costs as much as the rest
SMALL_1 = {"sets": ("iris", "glass", "wine"), "repeats": 2}
SMALL_2 = {"sets": ("heart", "liver"), "repeats": 2}
WHOLE_BENCHMARK = {"sets": BENCHMARK, "repeats": 5}
SMALL_BENCHMARK = {"sets": ("thyroid", "fertility", "haberman"), "repeats": 1}


def _on_benchmark(methods: Methods) -> Any:
    """The tasks of these methods on the benchmark's splits, with the features standardised."""
    return partial(on_sets, [Arm(methods)], benchmark.benchmark_splits)


class Experiment(NamedTuple):
    tasks: Callable[..., Tasks]  # of the arguments below, and the seed
    full: dict[str, Any]
    quick: dict[str, Any]  # its first task is what a notebook recomputes by default
    timed: bool = False  # run alone on one core, and never compared


EXPERIMENTS = {
    "uci_published": Experiment(uci.uci_published, {"sets": PAPER_1_SETS, "repeats": 10}, SMALL_1),
    "uci": Experiment(uci.uci, {"sets": PAPER_1_SETS, "repeats": 10}, SMALL_1),
    "uci_choices": Experiment(
        partial(on_sets, uci.CHOICES, uci.published_folds), {"sets": BUT_WAVEFORM, "repeats": 10}, SMALL_1
    ),
    "car_codings": Experiment(uci.car_codings, {"repeats": 10}, {"repeats": 1}),
    "ionosphere_mixup": Experiment(uci.ionosphere_mixup, {"repeats": 10}, {"repeats": 2}),
    "ablations": Experiment(
        partial(on_sets, uci.ABLATIONS, paper_splits), {"sets": BUT_WAVEFORM, "repeats": 2}, SMALL_1
    ),
    "noise_real": Experiment(uci.noise_real, {"sets": BUT_WAVEFORM, "repeats": 5}, SMALL_1),
    "multiml_published": Experiment(
        partial(on_sets, uci.MULTIML_PUBLISHED, uci.paper_2_splits),
        {"sets": PAPER_2_SETS, "repeats": 50},
        SMALL_2,
    ),
    "multiml": Experiment(
        partial(on_sets, uci.MULTIML, uci.paper_2_splits), {"sets": PAPER_2_SETS[:5], "repeats": 50}, SMALL_2
    ),
    "multiml_choices": Experiment(
        partial(on_sets, uci.MULTIML_CHOICES, uci.paper_2_splits),
        {"sets": PAPER_2_SETS[:4], "repeats": 50},
        SMALL_2,
    ),
    "benchmark": Experiment(_on_benchmark(benchmark.CONTESTANTS), WHOLE_BENCHMARK, SMALL_BENCHMARK),
    "benchmark_rows": Experiment(
        benchmark.benchmark_rows,
        {"tables": LARGE, "sizes": (100, 500, 3000)},
        {"tables": ("shuttle", "page-blocks"), "sizes": (100,)},
    ),
    "repairs": Experiment(_on_benchmark(benchmark.STEPS), WHOLE_BENCHMARK, SMALL_BENCHMARK),
    "repairs_chosen": Experiment(_on_benchmark(benchmark.STEPS), {"sets": SHIPPED, "repeats": 5}, SMALL_1),
    "submetrics": Experiment(_on_benchmark(benchmark.DIRECTIONS), WHOLE_BENCHMARK, SMALL_BENCHMARK),
    "build_up": Experiment(
        partial(_on_benchmark(benchmark.BUILD_UP), repeats=1),
        {"sets": BENCHMARK},
        {"sets": SMALL_BENCHMARK["sets"]},
    ),
    "multimodal": Experiment(synthetic.multimodal, {"repeats": 5}, {"repeats": 1}),
    "multimodal_maps": Experiment(maps.multimodal_maps, {}, {}),
    "mode_family": Experiment(synthetic.mode_family, {"n_problems": 60}, {"n_problems": 6}),
    "wide_family": Experiment(synthetic.wide_family, {"n_problems": 24}, {"n_problems": 3}),
    "noise": Experiment(
        synthetic.noise, {"percents": (5, 10, 15, 20, 25), "repeats": 3}, {"percents": (25,), "repeats": 1}
    ),
    "noise_surface": Experiment(
        synthetic.noise_surface,
        {"vicinities": (2, 10, 40, 100, 200), "repeats": 3},
        {"vicinities": (2, 200), "repeats": 1},
    ),
    "noise_family": Experiment(synthetic.noise_family, {"n_problems": 60}, {"n_problems": 9}),
    "paper1_times": Experiment(
        partial(timing.paper_times, ["table 4", "table 5"], paper=1),
        {"sets": PAPER_1_SETS, "repeats": 1},
        {"sets": ("iris",), "repeats": 1},
        timed=True,
    ),
    "paper2_times": Experiment(
        partial(timing.paper_times, ["LMNN", "ITML", "Multi-ML"], paper=2),
        {"sets": PAPER_2_SETS[:5], "repeats": 3},
        SMALL_2,
        timed=True,
    ),
    "benchmark_times": Experiment(
        timing.benchmark_times, {"tables": BENCHMARK[::5]}, {"tables": ("thyroid",)}, timed=True
    ),
    "growth": Experiment(
        timing.growth,
        {"ns": (250, 500, 1000, 2000, 3000, 4000, 6000), "ds": (5, 10, 20, 40, 80), "repeats": 1},
        {"ns": (250, 500, 1000), "ds": (5, 10), "repeats": 1},
        timed=True,
    ),
    "scaling": Experiment(timing.scaling, {"largest": 40000}, {"largest": 800}, timed=True),
}
