"""`roost doctor`: is this computer fit to be a station, and if not, what would mend it."""
