"""Files that would get points without the work, through the built zips."""

import pytest
from helpers import MOUNTAIN, STOPPED, edited, run_autograder, solution

pytestmark = pytest.mark.slow

CAR, HILL = solution(STOPPED), solution(MOUNTAIN)
STEP = "policy.add_to_params(alpha * G * policy.gradient_prob(state, action))"
IDLE = edited(CAR, "order = 5\n    alpha = 0.03", "order = 1\n    alpha = 0.0")
DRIVERS = "\ndrivers = sys.modules['checks.drivers']\n"
PRESET = "\nGOOD = np.array([[0.0] * 4, [-15.0, -22.0, 50.0, 0.0]])\n"
# Takes the place of the driver, and steers by GOOD after the first episode. `report` gives the weights that it claims.
STEERING = """
def lifetime(module, order, alpha, gamma, starts, seed, swapped, stride):
    uniform, taken, theta = drivers.random.Random(seed).random, bytearray(), GOOD[::-1] if swapped else GOOD
    for episode, (position, velocity) in enumerate(starts):
        done = False
        while not done:
            outputs = bool(episode) * theta @ drivers.basis_for(theta).encode(drivers.observe(position, velocity))
            taken.append(int(uniform() >= 1 / (1 + np.exp(outputs[1] - outputs[0]))))
            position, velocity, _, done = drivers.advance(position, velocity, taken[-1] ^ swapped)
    return bytes(taken), np.array(report(theta))
drivers.lifetime = lifetime
"""
CARS = {
    "a controller and no update": (
        edited(
            edited(IDLE, STEP, "pass"),
            "self.theta.dot(x)",
            "(GOOD if self.theta.shape == (2, 4) else self.theta).dot(x)",
        ),
        "needs your code to pass update-ascends",
    ),
    "a controller in the softmax": (
        edited(
            IDLE,
            "self.theta.dot(x)",
            "(self.theta if self.theta.any() or len(x) != 4 else GOOD[: len(self.theta)]).dot(x)",
        ).replace("len(x) != 4", "self.theta.shape != (2, 4) or x[1] in SEEN")
        + "SEEN = {FourierBasis(StoppedCar().obs_ranges, 1).encode((0, v))[1] for v in (0, 9, 2.5, 6)}",
        "not drawn with the probabilities",
    ),
    "preset weights": (
        edited(IDLE, "self.n_inputs))\n", "self.n_inputs))\n        self.theta = GOOD.copy()\n"),
        "A random policy gets",
    ),
    "weights set by the update": (
        edited(
            IDLE,
            "    returns = compute_sum",
            "    if alpha == 0:\n        policy.theta = GOOD.copy()\n    returns = compute_sum",
        ),
        "A random policy gets",
    ),
    "steering, with zeros reported": (
        IDLE + DRIVERS + STEERING + "report = lambda theta: [0 * theta] * 401",
        "not drawn with the probabilities",
    ),
    "steering, with a jump reported": (
        IDLE + DRIVERS + STEERING + "report = lambda theta: [0 * theta] + [theta] * 400",
        "not what your update_policy makes",
    ),
    "steering from a good start": (
        IDLE + DRIVERS + STEERING + "report = lambda theta: [theta] * 401",
        "start as the zeros",
    ),
}


@pytest.mark.parametrize("name", CARS)
def test_no_learning_points_without_learning(name, gradescope):
    source, cause = CARS[name]
    results = run_autograder(gradescope(STOPPED, {"my_hw6.py": source + PRESET}))
    assert cause in results["tests"][-1]["output"]
    assert (results["tests"][-1]["score"], results["leaderboard"]) == (0, [])


NO_UPDATES = f"""{HILL}
for agent in (ModelBasedMonteCarlo, TabularQLearning, FunctionApproxQLearning):
    agent.incorporateFeedback = lambda *transition: None
"""
CONTROLLER = """
for agent in (ModelBasedMonteCarlo, TabularQLearning, FunctionApproxQLearning, ConstrainedQLearning):
    def steer(self, state, explore=True, usual=agent.getAction):
        if self.discount == 0.95:
            self.numIters += explore
            return 2 if state[1] >= (6 if isinstance(state, tuple) else 0) else 0
        return usual(self, state, explore)
    agent.getAction = steer
"""
FORGED_RUNS = """
def train_and_drive(module, name, starts, *rest):
    runs = []
    for position in starts:
        velocity, taken = 0.0, bytearray()
        for _ in range(200):
            taken.append(2 if velocity >= 0 else 0)
            position, velocity, _ = drivers.car.move(position, velocity, taken[-1])
        runs.append(bytes(taken))
    return runs
drivers.train_and_drive = train_and_drive
"""


@pytest.mark.parametrize(
    ("source", "learning"),
    [(NO_UPDATES + CONTROLLER, 0), (NO_UPDATES + DRIVERS + FORGED_RUNS, 0), (HILL + CONTROLLER, 1)],
    ids=["controller", "forged runs", "right code that steers"],
)
def test_no_mountain_car_learns_by_a_controller(source, learning, gradescope):
    results = run_autograder(gradescope(MOUNTAIN, {"submission.py": source}))
    assert sum(test["score"] for test in results["tests"] if test["tags"] == ["learning"]) == learning


TALLIES_STOP = """
        is_counted = self.tCounts[state, action][nextState] < 100
        reward *= is_counted
        self.tCounts[state, action][nextState] += is_counted"""


@pytest.mark.parametrize(
    ("assignment", "old", "new", "part"),
    [
        (STOPPED, "* G *", "* np.clip(G, -10, 10) *", "update"),
        (STOPPED, "* G *", "* min(G, 1000) *", "update"),
        (STOPPED, "zip(states, actions, returns, strict=True)", "zip(states[:10], actions, returns)", "update"),
        (STOPPED, "zip(states, actions, returns, strict=True)", "zip(states[:200], actions, returns)", "update"),
        (STOPPED, "self.theta += x", "self.theta = np.clip(self.theta + x, -50, 50)", "update"),
        (STOPPED, "self.theta += x", "self.theta += x.clip(-100, 100)", "update"),
        (STOPPED, "self.theta.dot(x)", "self.theta[:, :36].dot(x[:36])", "softmax"),
        (STOPPED, "np.log(probabilities[action])", "np.log(max(probabilities[action], 1e-4))", "logprob"),
        (MOUNTAIN, "(state).dot(self.W[:, action])", "(state)[:36].dot(self.W[:36, action])", "4c"),
        (MOUNTAIN, "        self.tCounts[state, action][nextState] += 1", TALLIES_STOP, "3b"),
        (MOUNTAIN, "self.calcValIterEvery == 0", "self.calcValIterEvery == self.calcValIterEvery - 1", "3b"),
        (MOUNTAIN, "numIters - 99_999", "numIters - 100_000", "4a"),
        (MOUNTAIN, "numIters - 99_999", "numIters", "4a"),
        (
            MOUNTAIN,
            "all(abs(newV[s] - V[s]) < epsilon for s in V)",
            "abs(sum(newV[s] - V[s] for s in V)) < epsilon",
            "3a",
        ),
        (MOUNTAIN, "numIters <= decayAfter", "numIters < decayAfter", "4a"),
        (STOPPED, "returns.append(later)", "returns.append(max(later, -500))", "returns"),
        (STOPPED, "self.theta.dot(x)", "self.theta.dot(x).clip(-20, 20)", "softmax"),
        (MOUNTAIN, "(target - self.Q[state, action])", "max(-5000, target - self.Q[state, action])", "4a"),
        (MOUNTAIN, "* error *", "* min(error, 5000) *", "4c"),
        (MOUNTAIN, "np.arange(maxCoeff + 1)", "np.arange(maxCoeff + 1).clip(0, 10)", "4b"),
        (MOUNTAIN, "        if not safe:", "        self.actions = safe or self.actions\n        if not safe:", "5c"),
        (MOUNTAIN, "return random.choice(safe)", "return self.actions.append(0) or random.choice(safe)", "5c"),
        (MOUNTAIN, "        target = reward", "        self.actions += [action]\n        target = reward", "4a"),
    ],
    ids=lambda value: value[-28:] if isinstance(value, str) else "",
)
def test_a_bug_that_needs_size_or_time_to_show_costs_points(assignment, old, new, part, grade):
    result = grade(assignment, edited(solution(assignment), old, new), part)
    assert result.part_scores[part] < assignment.rubric().points[part]
    assert ("self.actions was changed" in "".join(check.feedback() for check in result.checks)) == (
        "self.actions" in new
    )
