"""`lddmlib compare`: its options."""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE")
    parser.add_argument("--label", required=True, metavar="COLUMN")


def run(args: argparse.Namespace) -> None:
    raise ValueError("This command is not available in this version.")
