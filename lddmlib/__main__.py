"""`python -m lddmlib` is the `lddmlib` command."""

from importlib import import_module

raise SystemExit(import_module("lddmkit.cli").main())  # by name: the algorithms do not depend on lddmkit
