"""Put a run's files in a folder: all of them or none, and without losing anything that a user wrote.

The folder's `.checksums` has a line for each file as it was published, in the format of `sha256sum`. A file
that no longer matches its line was edited. A file with no line is the user's own, or an earlier release's.
"""

import shutil
from collections.abc import Collection, Iterable, Mapping
from contextlib import ExitStack, suppress
from hashlib import sha256
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

CHECKSUMS = ".checksums"


def publish(
    folder: Path, files: Mapping[str, bytes], last_run: Iterable[str], *, outdated: Collection[str] = ()
) -> Path | None:
    """Write `files`, each under its path within `folder`. Return where the last run was kept, if it was.

    `last_run` names the files of the run before. If an edited file is about to be replaced, they are all
    copied to `earlier/1`, `earlier/2`, … first. So they are if some of them are `outdated`: those leave the
    folder even if nothing takes their place. No other file is touched.
    """
    old = [name for name in dict.fromkeys([CHECKSUMS, *last_run, *files]) if (folder / name).is_file()]
    leaving = [name for name in old if name in files or name in outdated]
    lines = _lines(folder)
    earlier = None
    if outdated or any(_line(name, (folder / name).read_bytes()) not in lines for name in leaving):
        earlier = next(path for number in count(1) if not (path := folder / "earlier" / str(number)).exists())
        for name in old:
            shutil.copy2(folder / name, with_parents(earlier / name))

    lines = [line for line in lines if _name(line) not in {*leaving, *files}]
    lines += [_line(name, content) for name, content in files.items()]
    files = {**files, CHECKSUMS: "\n".join([*lines, ""]).encode()}
    with TemporaryDirectory(prefix=".writing-", dir=with_parents(folder / CHECKSUMS).parent) as scratch:
        for name, content in files.items():
            with_parents(Path(scratch, "new", name)).write_bytes(content)
        # All the old files go before any new one comes, so that even a kill cannot mix two runs.
        moves = [(folder / name, Path(scratch, "old", name)) for name in old if name in {*leaving, CHECKSUMS}]
        moves += [(Path(scratch, "new", name), folder / name) for name in files]
        with ExitStack() as undo:  # a move may fail, as when a file is open in Excel
            for source, target in moves:
                undo.callback(source.replace(with_parents(target)).replace, source)
            undo.pop_all()
    return earlier


def published(folder: Path) -> list[str]:
    """The paths within `folder` of the files that were published there, edited since or not."""
    return [_name(line) for line in _lines(folder)]


def _lines(folder: Path) -> list[str]:
    """The lines of the folder's `.checksums`, or none if it has no such file."""
    with suppress(FileNotFoundError):
        return (folder / CHECKSUMS).read_text("utf-8", "replace").splitlines()
    return []


def _line(name: str, content: bytes) -> str:
    """A file's line in `.checksums`."""
    return f"{sha256(content).hexdigest()}  {name}"


def _name(line: str) -> str:
    """The path that a line of `.checksums` is about."""
    return line.partition("  ")[2]


def with_parents(file: Path) -> Path:
    """The same path, once its folder exists."""
    file.parent.mkdir(parents=True, exist_ok=True)
    return file
