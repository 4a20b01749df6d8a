"""From per-fold rows to tables, ranks and verdicts. All accuracies are in percent."""

from lddmkit.analysis.paired import Effect, fold_test, gain_over_sets, paired_test
from lddmkit.analysis.printed import ROBOT_SET, printed_accuracies, printed_table
from lddmkit.analysis.ranks import critical_difference, friedman_p, mean_ranks, wins
from lddmkit.analysis.tables import cell_means, side_by_side
from lddmkit.analysis.verdicts import judge, verdict
