"""What a classifier needs if readers are to subclass it and replace one of its equations.

A *hook* is a method that holds one equation. A slip in a hook seldom raises an error by itself: NumPy
broadcasts a wrong shape, and NaN runs on into a prediction. So every hook is called through `call_hook`.
"""

from inspect import getfullargspec
from itertools import pairwise
from typing import Any

import cloudpickle
import joblib
import numpy as np

from lddmlib.arrays import Floats
from lddmlib.base import Classifier


class OpenClassifier(Classifier):
    """A classifier that is declared as a dataclass, so that a subclass inherits each setting and its default."""

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the settings by name, including those that a subclass passes on as `**settings`.

        scikit-learn sees only the names in the signature of `__init__`, so its `clone` would lose the others.
        """
        settings = super().get_params(deep)
        for child, parent in pairwise(type(self).__mro__):
            if not getfullargspec(child.__init__).varkw:  # type: ignore[misc]
                break
            names = getfullargspec(parent.__init__)  # type: ignore[misc]
            for name in names.args[1:] + names.kwonlyargs:
                if name not in vars(self):
                    raise AttributeError(f"{child.__name__}.__init__ must call super().__init__(**settings).")
                settings[name] = getattr(self, name)
        return settings

    def __dask_tokenize__(self) -> object:
        """Dask knows a dataclass by its fields alone, and would take two fits with equal settings for one."""
        return joblib.hash(cloudpickle.dumps(self))


def call_hook(
    model: Classifier, hook: str, *arguments: Any, shape: tuple[int | None, ...], signed: bool = False
) -> Floats:
    """Return what the model's method `hook` returns, as floats, or raise a ValueError that names the hook and its slip.

    The answer must have this `shape`, in which None stands for any length. It must be finite, and
    unless `signed`, not negative. The arguments are ours and may be used again, so they cannot be edited.
    """
    name = f"{type(model).__name__}.{hook}"
    try:
        returned = getattr(model, hook)(*map(_read_only, arguments))
        answer = np.asarray(returned)
    except ValueError as error:
        if "read-only" in str(error):
            raise ValueError(f"{name} edits an argument in place. Work on a copy: `x = x.copy()`.") from error
        error.add_note(f"This was {name}.")
        raise
    if returned is None:
        raise ValueError(f"{name} returned None. Is its `return` missing?")
    if isinstance(returned, tuple) or answer.dtype.kind not in "biuf":
        kind = getattr(returned, "dtype", type(returned).__name__)
        raise ValueError(f"{name} must return an array of real numbers; got {kind}.")
    if answer.ndim != len(shape) or any(n not in (m, None) for m, n in zip(answer.shape, shape, strict=True)):
        raise ValueError(f"{name} must return shape {shape}; got {answer.shape}.".replace("None", "any"))
    if not np.isfinite(answer).all():
        raise ValueError(f"{name} returned NaN or infinity. Does it divide by 0, or take the logarithm of 0?")
    if not signed and answer.min(initial=0) < 0:
        raise ValueError(f"{name} returned {answer.min():.3g}, but must return nothing negative.")
    return answer.astype(float, copy=False)


def _read_only(argument: Any) -> Any:
    """A view of an array that cannot be written to; of a list or a tuple of arrays, the same of each."""
    if isinstance(argument, np.ndarray):
        argument = argument.view()
        argument.flags.writeable = False
    elif isinstance(argument, list | tuple):
        rebuild = getattr(argument, "_make", type(argument))  # a named tuple has `_make`
        return rebuild(map(_read_only, argument))
    return argument
