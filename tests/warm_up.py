"""Compile the planner once, before the tests' workers would each do it for themselves."""

from tests.town import order, plan_for, site, town, zone

if __name__ == "__main__":
    operation = town(2, [site("plug", "charger", 4000)], [zone("park", 900, -300, 1200, 300)])
    plan = plan_for(operation, [order("near", 2000), order("far", 6000), order("closed", 1000)])
    plan.round.compile()
