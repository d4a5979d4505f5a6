"""The world: projection, zones, terrain, wind, and the flyable path between two points."""
