"""What a check found."""

from enum import Enum
from typing import NamedTuple


class Verdict(str, Enum):
    OK = "ok"
    WARN = "warn"  # Roost can fly, but the operator should know
    FAIL = "fail"


class Finding(NamedTuple):
    check: str
    verdict: Verdict
    found: str
    remedy: str = ""  # for every verdict but OK
