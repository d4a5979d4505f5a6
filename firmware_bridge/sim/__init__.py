"""A simulated ArduCopter with its own physics, spoken to over MAVLink on a virtual clock."""
