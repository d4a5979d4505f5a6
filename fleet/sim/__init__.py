"""The whole station against simulated aircraft and crews, on a virtual clock."""
