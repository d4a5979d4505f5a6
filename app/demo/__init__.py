"""A made-up town, and a simulated fleet to fly over it."""
