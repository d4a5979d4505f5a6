"""ArduCopter's own simulator, one process for each aircraft, in step with a virtual clock."""
