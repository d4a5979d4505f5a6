"""Compile hot loops with numba, and keep the machine code for as long as it is current.

Numba notices when a function's own file changes, but not when one that it calls into does.
After an upgrade it would run the old callee, so such code is thrown away here first.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

_ROOT = Path(__file__).parents[1]
_PART = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_OWN_IMPORT = re.compile(r"^from ((?:maps|planner)\.[\w.]+) import", re.MULTILINE)


def compiled(function: Function) -> Function:
    """Compiled code releases the GIL, does not check bounds, and divides by zero as numpy does."""
    return _jit(function)


def kernel(function: Function) -> Function:
    """Like `compiled`, for code that allocates nothing and so needs no reference counts."""
    return _jit(function, _nrt=False)


def inner(function: Function) -> Function:
    """Part of a kernel. It has no entry point of its own to compile: Python runs it as written."""
    return register_jitable(**_PART)(function)


def inline(function: Function) -> Function:
    """Like `inner`, for hot code where passing whole tuples of arrays would outweigh the work."""
    return register_jitable(forceinline=True, **_PART)(function)


def spliced(function: Function) -> Function:
    """Written into its one caller before compiling.

    Numba optimises a function again inside every function above it, so the layers between
    an entry point and a large callee are what make compiling slow.
    """
    return cast(Function, numba.njit(inline="always")(function))


def _jit(function: Function, **options: Any) -> Function:
    discard_stale_code(Path(function.__code__.co_filename), _ROOT)
    jit = numba.njit(cache=True, nogil=True, error_model="numpy", **options)
    return cast(Function, jit(function))


@cache
def discard_stale_code(source: Path, root: Path) -> None:
    edited_s = _last_edit_s(source, root)
    for index in (source.parent / "__pycache__").glob(f"{source.stem}.*.nbi"):
        with suppress(OSError):  # another process got there first
            if index.stat().st_mtime < edited_s:
                index.unlink()


@cache
def _last_edit_s(source: Path, root: Path) -> float:
    """Of a module, or of any of ours that it imports, directly or not."""
    names = _OWN_IMPORT.findall(source.read_text(encoding="utf-8"))
    imported = [root.joinpath(*name.split(".")).with_suffix(".py") for name in names]
    edits_s = (_last_edit_s(each, root) for each in imported if each.exists())
    return max([source.stat().st_mtime, *edits_s])
