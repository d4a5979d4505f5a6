"""Compile hot loops with numba, and keep the machine code for as long as it is current.

Numba notices when a function's own file changes, but not when one that it calls into does.
After an upgrade it would run the old callee, so such code is thrown away here first.
"""

import hashlib
import re
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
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


def compiling(tell: Callable[[int], object]) -> AbstractContextManager[object]:
    """Meanwhile, `tell` hears the count of those done whenever a function begins to compile."""
    return cast(
        AbstractContextManager[object], event.install_listener("numba:compile", _Tally(tell))
    )


class _Tally(event.Listener):
    def __init__(self, tell: Callable[[int], object]) -> None:
        self._tell, self._count = tell, 0

    def on_start(self, _: object) -> None:
        self._tell(self._count)

    def on_end(self, _: object) -> None:
        self._count += 1


def _jit(function: Function, **options: Any) -> Function:
    jit = partial(numba.njit, function, nogil=True, error_model="numpy", **options)
    try:
        dispatcher: Any = jit(cache=True)
    except RuntimeError:  # Neither the package's folder nor the user's cache can be written.
        return cast(Function, jit())
    if dispatcher is not function:  # as it is with NUMBA_DISABLE_JIT
        source, folder = Path(function.__code__.co_filename), Path(dispatcher.stats.cache_path)
        discard_stale_code(source, folder, _ROOT)
    return cast(Function, dispatcher)


@cache
def discard_stale_code(source: Path, folder: Path, root: Path) -> None:
    """`folder` is beside the source or, where that is read-only, in the user's cache."""
    digest, record = _digest(source, root), folder / f"{source.stem}.sources"
    with suppress(OSError):
        if record.read_bytes() == digest:
            return
    for index in folder.glob(f"{source.stem}.*.nbi"):
        index.unlink(missing_ok=True)  # another process may get there first
    with suppress(OSError):
        record.write_bytes(digest)


@cache
def _digest(source: Path, root: Path) -> bytes:
    """Of a module, and of all of ours that it imports. Installers set any times they like."""
    content = source.read_bytes()
    names = _OWN_IMPORT.findall(content.decode())
    imported = [root.joinpath(*name.split(".")).with_suffix(".py") for name in names]
    digests = (_digest(each, root) for each in imported if each.exists())
    return hashlib.sha256(b"".join([content, *digests])).digest()
