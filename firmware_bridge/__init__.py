"""MAVLink: links, vehicle state, missions, commands and a simulated vehicle."""
