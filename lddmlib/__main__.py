"""`python -m lddmlib` is the `lddmlib` command."""

from lddmlib.cli import main

raise SystemExit(main())
