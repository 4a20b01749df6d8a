"""One judge for each exercise, under its name. They hold worked cases and known slips, not solutions."""

from inspect import getmembers, isfunction

from lddmkit.course._judges import analysis, experiments, methods

JUDGES = {
    name: judge
    for part in (methods, experiments, analysis)
    for name, judge in getmembers(part, isfunction)
    if judge.__module__ == part.__name__
}
