"""What clients may see of a station and ask of it. Nothing here locks or reads a clock."""
