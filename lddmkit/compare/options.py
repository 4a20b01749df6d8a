"""A message names an option as its reader would type it: as a flag, or as a parameter."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_FLAGS: ContextVar[dict[str, str] | None] = ContextVar("flags", default=None)
_LISTS = {"missing", "ignore", "keep", "categories"}


@contextmanager
def naming_flags(**odd_flags: str) -> Iterator[None]:
    """Within this block, messages are for a user of the command."""
    token = _FLAGS.set({"out_dir": "--out", "header": "--no-header"} | odd_flags)
    try:
        yield
    finally:
        _FLAGS.reset(token)


def option(name: str, value: str | bool | None = None) -> str:
    """Return `--missing=-999` for the command, and `missing=["-999"]` for Python."""
    if flags := _FLAGS.get():
        flag = flags.get(name, f"--{name}")
        if not isinstance(value, str):
            return flag
        return f"{flag}{'=' if name == 'missing' else ' '}" + (f'"{value}"' if " " in value else value)
    if not isinstance(value, str):
        return f"`{name}`" if value is None else f"`{name}={value}`"
    return f'`{name}=["{value}"]`' if name in _LISTS else f'`{name}="{value}"`'
