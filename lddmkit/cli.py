"""The `lddmlib` command."""

import argparse
import sys
from collections.abc import Sequence

try:  # these take seconds, in which Ctrl-C may come
    from lddmkit import slides
    from lddmkit.compare import command as compare
    from lddmkit.course import command as course
    from lddmkit.reproduce import command as reproduce
    from lddmlib import __version__
except KeyboardInterrupt:
    print("\nlddmlib: interrupted.", file=sys.stderr)
    raise SystemExit(130) from None

COMMANDS = {
    "reproduce": (reproduce, "regenerate the papers' tables and figures"),
    "compare": (compare, "compare the methods on your own table"),
    "notebooks": (course, "copy the notebooks out, for a course"),
    "slides": (slides, "make slides of notebooks 01 to 04, or of your own"),
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command. Exit status: 0 done, 1 the work failed or results differ, 2 bad input, 130 interrupted."""
    parser = argparse.ArgumentParser(
        prog="lddmlib", description="A companion to the LDDM and Multi-ML papers."
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True)
    for name, (module, summary) in COMMANDS.items():
        module.add_arguments(commands.add_parser(name, help=summary, description=summary))
    args = parser.parse_args(argv)
    try:
        COMMANDS[args.command][0].run(args)
    except (ValueError, OSError, MemoryError) as error:
        print(f"lddmlib {args.command}: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print(f"\nlddmlib {args.command}: interrupted.", file=sys.stderr)
        return 130
    return 0
