"""Something that is read again when it changes, and that keeps its last good value.

A source's value is replaced only by one that its reader accepted. Times are the wall clock's,
even in a simulation: they say how long ago the world was last heard from.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

from maps.errors import MapError

T = TypeVar("T")

HOUR_S = 3600.0


@dataclass(frozen=True)
class Policy:
    """How one kind of source is kept up to date."""

    kind: str
    every_s: float
    max_age_s: float
    limit_mb: int
    deadline_s: float


POLICIES = {
    policy.kind: policy
    for policy in (
        Policy("orders", every_s=30, max_age_s=24 * HOUR_S, limit_mb=20, deadline_s=30),
        Policy("zones", every_s=300, max_age_s=24 * HOUR_S, limit_mb=200, deadline_s=120),
        Policy("wind", every_s=900, max_age_s=3 * HOUR_S, limit_mb=32, deadline_s=30),
        Policy("terrain", 24 * HOUR_S, max_age_s=8760 * HOUR_S, limit_mb=500, deadline_s=600),
    )
}


@dataclass(frozen=True)
class SourceStatus:
    kind: str
    name: str
    max_age_s: float = math.inf
    confirmed_s: float | None = None
    """When the copy in use was last known to be current. None for a file that still reads well."""
    trouble: str | None = None
    """Why the latest attempt to read it failed."""
    saved_s: float | None = None
    """When a file was last written."""

    def age_s(self, now_s: float) -> float:
        # A clock that has jumped back, as one without a battery does, makes nothing fresh.
        return 0.0 if self.confirmed_s is None else abs(now_s - self.confirmed_s)

    def stale(self, now_s: float) -> str | None:
        """Why nothing may be planned or launched on this copy, if it is too old."""
        if self.age_s(now_s) <= self.max_age_s:
            return None
        return (
            f"{self.trouble or self.name}; the last good copy of the {self.kind} is "
            f"{duration(self.age_s(now_s))} old, and the limit is {duration(self.max_age_s)}"
        )


def duration(seconds: float) -> str:
    for unit, unit_s in (("days", 24 * HOUR_S), ("h", HOUR_S), ("min", 60)):
        if seconds >= 2 * unit_s:
            return f"{seconds / unit_s:.0f} {unit}"
    return f"{seconds:.0f} s"


class Source(ABC, Generic[T]):
    """`value` is what `read` made of the file at `path`, the same object until that changes."""

    path: Path

    def __init__(self, name: str, policy: Policy, read: Callable[[Path], T]) -> None:
        self.status = SourceStatus(policy.kind, name, policy.max_age_s)
        self._read = read
        self._value: T | None = None

    @property
    def value(self) -> T:
        if self._value is None:
            raise MapError(self.status.trouble)
        return self._value

    def require(self, now_s: float) -> T:
        """The value, if it is recent enough to trust."""
        value = self.value
        if stale := self.status.stale(now_s):
            raise MapError(f"{stale}; restore the source, or raise its max_age_h")
        return value

    @abstractmethod
    def refresh(self, now_s: float) -> bool:
        """Whether the value has changed. A failure is recorded in `status`, and never raised."""

    def _parse(self, path: Path, name: str) -> T:
        """Read the file, calling it `name` in any message."""
        try:
            return self._read(path)
        except Exception as error:  # whatever a publisher sends, the station must go on
            if str(path) not in str(error):
                raise MapError(f"{name}: cannot be read ({error!r}); check the file") from error
            raise MapError(str(error).replace(str(path), name)) from error


class LocalFile(Source[T]):
    """`parts` lists the file and any others that are read with it, such as a shapefile's."""

    def __init__(
        self,
        path: Path,
        name: str,
        policy: Policy,
        read: Callable[[Path], T],
        parts: Callable[[Path], list[Path]],
    ) -> None:
        super().__init__(name, policy, read)
        self.path, self._parts = path, parts
        self._stamps: list[_Stamp] | None = None
        self._good_s: float | None = None

    def refresh(self, now_s: float) -> bool:
        before, self._stamps = self._stamps, _stamps(self._parts(self.path))
        if changed := self._stamps != before:
            try:
                self._value = self._parse(self.path, str(self.path))
                saved_s = max((stamp.saved_s for stamp in self._stamps), default=now_s)
                self.status = replace(self.status, confirmed_s=None, trouble=None, saved_s=saved_s)
            except MapError as error:
                self.status = replace(self.status, confirmed_s=self._good_s, trouble=str(error))
        if self.status.trouble:
            return False
        self._good_s = now_s
        return changed


class _Stamp(NamedTuple):
    saved_s: float
    touched_ns: int
    size: int


def _stamps(paths: list[Path]) -> list[_Stamp]:
    try:
        return [_Stamp(s.st_mtime, s.st_ctime_ns, s.st_size) for s in map(Path.stat, paths)]
    except OSError:
        return []
