def propose(problem, xy, solo_wh, seed):
    return [[] for _ in problem.drones], "none", 0.0
