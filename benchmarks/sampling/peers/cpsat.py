"""Exact sampling by listing every solution with CP-SAT."""

import numpy as np
from ortools.sat.python import cp_model
from scipy.special import softmax

from benchmarks.sampling.peers.binary import binary


class Collector(cp_model.CpSolverSolutionCallback):
    def __init__(self):
        super().__init__()
        self.bits = bytearray()

    def on_solution_callback(self):
        self.bits.extend(self.response_proto.solution)


def sample(model, n, seed):
    program = binary(model)
    problem = cp_model.CpModel()
    x = [problem.new_bool_var("") for _ in range(program.size)]
    for bits, coefficients, lower, upper in program.rows:
        activity = cp_model.LinearExpr.weighted_sum([x[bit] for bit in bits], coefficients)
        problem.add_linear_constraint(activity, lower, upper)
    solver, collector = cp_model.CpSolver(), Collector()
    solver.parameters.enumerate_all_solutions = True
    solver.parameters.num_workers = 1
    solver.parameters.linearization_level = 0  # with no objective, LPs only slow the listing
    solver.solve(problem, collector)
    points = np.frombuffer(collector.bits, np.int8).reshape(-1, program.size)
    chance = softmax(points @ program.log_weight)
    yield program.decode(np.random.default_rng(seed).choice(points, n, p=chance))
