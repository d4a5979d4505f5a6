"""The root of the planner's errors."""


class PlannerError(Exception):
    """No plan can be given. An order that cannot be served is a result, not an error."""
