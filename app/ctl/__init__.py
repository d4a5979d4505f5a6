"""`roost ctl`: a twin for each of the console's actions."""

from app.ctl import dispatch, flying, orders, planning, shift
from app.ctl.twin import ctl

__all__ = ["ctl", "dispatch", "flying", "orders", "planning", "shift"]
