"""The part of a day that people do: loading, ground tasks, drop points, faults and control."""
