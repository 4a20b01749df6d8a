"""The API reference: a page for each class, and one for the functions of each part of the package."""

import importlib
import inspect
import typing
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

OURS = ("lddmlib", "lddmkit")
FOR_USERS = [  # the rest serves the notebooks and the commands
    "lddmlib",
    "lddmlib.datasets",
    "lddmlib.theory",
    "lddmkit.compare",
    "lddmkit.course",
    "lddmkit.experiments",
    "lddmkit.plots.explanation",
]


def public_names() -> dict[str, Any]:
    """All that those modules list in `__all__`, by full name, and every class of ours that those return."""
    members: dict[int, tuple[str, Any]] = {}
    for module in map(importlib.import_module, FOR_USERS):
        for name in module.__all__:
            members.setdefault(
                id(getattr(module, name)), (f"{module.__name__}.{name}", getattr(module, name))
            )
    waiting = [member for _, member in members.values()]
    while waiting:
        for function in functions_of(waiting.pop()).values():
            for returned in our_classes(inspect.signature(function).return_annotation):
                if id(returned) not in members:
                    members[id(returned)] = f"{returned.__module__}.{returned.__name__}", returned
                    waiting.append(returned)
    return dict(members.values())


def functions_of(member: Any) -> dict[str, Callable[..., Any]]:
    """A function itself, under the name "", or the public methods and properties that we wrote for a class."""
    if not inspect.isclass(member):
        return {"": member} if inspect.isfunction(inspect.unwrap(member)) else {}
    parts = {name: getattr(part, "fget", part) for name, part in inspect.getmembers(member) if name[0] != "_"}
    return {
        name: part
        for name, part in parts.items()
        if inspect.isroutine(part) and str(getattr(part, "__module__", "")).startswith(OURS)
    }


def our_classes(annotation: Any) -> Iterator[type]:
    if inspect.isclass(annotation) and annotation.__module__.startswith(OURS):
        yield annotation
    for part in typing.get_args(annotation):
        yield from our_classes(part)


def write_api(folder: Path) -> None:
    (folder / "classes").mkdir(parents=True)
    classes, others = defaultdict(list), defaultdict(list)
    for name, member in public_names().items():
        part = ".".join(name.split(".")[:-1][:2])
        if inspect.isclass(member):
            (folder / "classes" / f"{name}.rst").write_text(class_page(name, member), encoding="utf-8")
            classes[part].append(f"   classes/{name}")
        else:
            others[part].append(f".. {'autofunction' if callable(member) else 'py:data'}:: {name}")
    for part in {*classes, *others}:
        listing = (
            ["\n".join([".. toctree::", "   :maxdepth: 1", "", *classes[part]])] if classes[part] else []
        )
        text = "\n\n".join([heading(part), *listing, *others[part]])
        (folder / f"{part}.rst").write_text(text, encoding="utf-8")


def class_page(name: str, member: type) -> str:
    """The search puts main index entries first, so each parameter is made one."""
    parameters = [] if issubclass(member, Exception) else inspect.signature(member).parameters
    entries = [f".. index:: ! {parameter}" for parameter in parameters]
    directive = f".. autoclass:: {name}\n   :members:\n   :inherited-members: tuple"
    return "\n\n".join([*entries, heading(member.__name__), directive])


def heading(title: str) -> str:
    return f"{title}\n{'=' * len(title)}"
