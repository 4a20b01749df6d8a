"""A reader may run any cell again, at any time, and must get the same result.

The quick check reads the code. `LDDMLIB_RERUN=1 pytest tests/test_rerun.py` also runs each notebook,
and then every cell again from the last to the first, which finds what reading cannot.
"""

import ast
import copy
import dis
import os
from types import CodeType

import nbformat
import pytest
from nbclient import NotebookClient

from lddmkit.reproduce.notebooks import parameters_of, select

NOTEBOOKS = {path.stem: path for path in select(None)}
MUTATORS = {"append", "extend", "insert", "pop", "remove", "clear", "update", "add", "sort", "set_params"}


def globals_read_by(code):
    names = {step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL"}
    return names.union(*(globals_read_by(inner) for inner in code.co_consts if isinstance(inner, CodeType)))


def inputs_and_outputs(source, functions):
    """The names that a cell reads before it binds them, and those that it binds other than by importing.

    `functions` gathers the globals that each function reads, which count for whoever uses the function.
    """
    inputs, outputs = set(), set()

    def read(names, seen=frozenset()):
        inputs.update(names - outputs)
        for name in (names & functions.keys()) - seen:
            read(functions[name], seen | names)

    previous = ""
    for step in dis.get_instructions(compile(source, "cell", "exec")):
        if step.opname in ("LOAD_NAME", "LOAD_GLOBAL"):
            read({step.argval})
        elif step.opname in ("STORE_NAME", "STORE_GLOBAL", "DELETE_NAME") and "IMPORT" not in previous:
            outputs.add(step.argval)
        elif isinstance(step.argval, CodeType) and step.argval.co_name.isidentifier():
            functions[step.argval.co_name] = globals_read_by(step.argval)
        elif isinstance(step.argval, CodeType):  # a lambda or a comprehension
            read(globals_read_by(step.argval))
        if step.opname != "EXTENDED_ARG":
            previous = step.opname
    return inputs, outputs


def changed_in_place(source):
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Subscript(ctx=ast.Store() | ast.Del()) | ast.Attribute(ctx=ast.Store()):
                owner = node.value
            case ast.Call(ast.Attribute(owner, method)) if method in MUTATORS or "inplace" in ast.dump(node):
                pass
            case _:
                continue
        while isinstance(owner, ast.Subscript | ast.Attribute):
            owner = owner.value
        if isinstance(owner, ast.Name):
            yield owner.id


def random_generators(source):
    for node in ast.parse(source).body:
        match node:
            case ast.Assign([ast.Name(name)], ast.Call(ast.Attribute(_, "default_rng" | "RandomState"))):
                yield name


def faults(sources, parameters=()):
    """One line for each way in which a cell spoils itself or an earlier one. The first holds the parameters."""
    functions, bound, generators, first_reader = {}, set(), set(), {}
    for place, source in enumerate(sources):
        inputs, outputs = inputs_and_outputs(source, functions)
        cell = f"The cell that begins {source.splitlines()[0]!r}"
        for name in inputs & bound:
            first_reader.setdefault(name, cell.replace("The", "the", 1))
        for name in sorted(outputs & bound):
            if name in parameters and place:
                yield f"{cell} overwrites the parameter `{name}`."
            elif name in first_reader:
                yield f"{cell} rebinds `{name}`, which {first_reader[name]} takes from an earlier one."
        for name in sorted(set(changed_in_place(source)) & inputs & bound):
            yield f"{cell} changes an earlier cell's `{name}` in place."
        for name in sorted(inputs & generators):
            yield f"{cell} draws from an earlier cell's generator `{name}`."
        bound |= outputs
        generators = (generators - outputs) | set(random_generators(source))


def code_cells(name):
    return [cell for cell in nbformat.read(NOTEBOOKS[name], 4).cells if cell.cell_type == "code"]


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_no_cell_overwrites_a_parameter_or_another_cells_input(name):
    found = list(faults([cell.source for cell in code_cells(name)], parameters_of(NOTEBOOKS[name])))
    assert not found, "\n".join(found)


@pytest.mark.skipif(not os.environ.get("LDDMLIB_RERUN"), reason="slow: set LDDMLIB_RERUN=1")
@pytest.mark.parametrize("name", NOTEBOOKS)
def test_every_cell_gives_the_same_result_again(name):
    cells = code_cells(name)
    again = copy.deepcopy(cells[::-1])
    notebook = nbformat.v4.new_notebook()
    notebook.cells = cells + again
    NotebookClient(notebook, kernel_name="python3", coalesce_streams=True).execute()

    def shown(cell):
        outputs = (output for output in cell.outputs if output.get("name") != "stderr")
        return [output.get("text") or {**output.data, "image/png": None} for output in outputs]

    for first, second in zip(cells, again[::-1], strict=True):
        assert shown(first) == shown(second), first.source
