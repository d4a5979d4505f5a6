"""How a site runs its shifts."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Terms:
    manual: bool = False  # people confirm each step. With real aircraft they always do
    approval_s: float = 1800.0  # for which an approval holds
    task_s: float = 120.0  # that the crew is given to load or unload, when it is wanted at once
    stand_clear_s: float = 30.0  # from the last hand on an aircraft to its arming
    snap_m: float = 30.0  # how far an address may be from its drop point
    self_charging: bool = False  # the pads charge with no cable, so nothing has to come off


USUAL = Terms()
