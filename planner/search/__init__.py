"""The fleet search: ruin and recreate under simulated annealing, compiled over flat arrays."""
