"""The `lddmlib` command."""

import argparse
import sys
from collections.abc import Sequence
from importlib import import_module

COMMANDS = {
    "reproduce": ("lddmkit.reproduce.command", "regenerate the papers' tables and figures"),
    "compare": ("lddmkit.compare.command", "compare the methods on your own table"),
    "notebooks": ("lddmkit.course.command", "copy the notebooks out, for a course"),
    "homework": ("lddmkit.course.homework", "set homework for credit, and mark it"),
    "slides": ("lddmkit.slides", "make slides of notebooks 01 to 04, or of your own"),
}
# nbformat imports jsonschema, which would spend seconds on this optional grammar. No notebook needs it.
sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command. Exit status: 0 done, 1 the work failed or results differ, 2 bad input, 130 interrupted."""
    argv = sys.argv[1:] if argv is None else argv
    called = " ".join(["lddmlib", *argv[:1]])
    parser = argparse.ArgumentParser("lddmlib", description="A companion to the LDDM and Multi-ML papers.")
    commands = parser.add_subparsers(dest="command", required=True)
    try:  # the imports take seconds, in which Ctrl-C may come
        parser.add_argument("--version", action="version", version=import_module("lddmlib").__version__)
        for name, (module, summary) in COMMANDS.items():
            options = commands.add_parser(name, help=summary, description=summary)
            if name in argv[:1]:
                command = import_module(module)
                command.add_arguments(options)
        args = parser.parse_args(argv)
        command.run(args)
    except (ValueError, OSError, MemoryError) as error:
        print(f"{called}: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print(f"\n{called}: interrupted.", file=sys.stderr)
        return 130
    return 0
