"""Right code in the forms that students give it, through the built zips."""

import re
import textwrap

import pytest
from helpers import MOUNTAIN, STOPPED, all_text, edited, run_autograder, solution

pytestmark = pytest.mark.slow

CAR, HILL = solution(STOPPED), solution(MOUNTAIN)
FUNCTIONS = CAR[: CAR.index("def main()")]
ONE = """
def one(order, alpha, gamma):
    env = StoppedCar()
    return run_simple_rl_algorithm(env, LinearSoftmax(FourierBasis(env.obs_ranges, order), 2), alpha, gamma, 400)
"""
SCRIPTS = {
    "argparse defaults": """
        import argparse
        def main(args):
            learning_curve([one(args.order, args.alpha, 0.97) for _ in range(100)])
        if __name__ == "__main__":
            parser = argparse.ArgumentParser()
            parser.add_argument("--order", type=int, default=5)
            parser.add_argument("--alpha", type=float, default=0.03)
            main(parser.parse_args())""",
    "sys.argv": """
        def main():
            alpha = float(sys.argv[1]) if len(sys.argv) > 1 else 0.03
            learning_curve([one(5, alpha, 0.97) for _ in range(100)])
        if __name__ == "__main__":
            sys.exit(main())""",
    "all under the guard": """
        if __name__ == "__main__":
            CHOICE = dict(order=5, alpha=0.03, gamma=0.97)
            learning_curve([one(**CHOICE) for _ in range(100)])""",
    "unguarded with arguments": """
        def main(alpha=9.0):
            learning_curve([one(5, alpha, 0.97) for _ in range(100)])
        main(alpha=0.03)""",
    "reordered and scaled inside": """
        def run_simple_rl_algorithm(episodes, discount, rate, policy):
            returns = []
            for _ in range(episodes):
                G, *episode = sample_episode(StoppedCar(), policy)
                update_policy(policy, *episode, gamma=discount, alpha=rate / policy.n_inputs)
                returns.append(G)
            return returns
        def main():
            basis = FourierBasis(StoppedCar().obs_ranges, 5)
            learning_curve([run_simple_rl_algorithm(400, 0.97, 1.08, LinearSoftmax(basis, 2)) for _ in range(100)])""",
    "its own loop": """
        def main():
            for _ in range(100):
                policy = LinearSoftmax(FourierBasis(StoppedCar().obs_ranges, 5), 2)
                for _ in range(400):
                    update_policy(policy, *sample_episode(StoppedCar(), policy)[1:], 0.03, 0.97)""",
    "an executor": """
        from concurrent.futures import ProcessPoolExecutor, as_completed
        def main():
            with ProcessPoolExecutor(max_workers=4) as pool:
                runs = [pool.submit(one, 5, 0.03, 0.97) for _ in range(100)]
                learning_curve([run.result() for run in as_completed(runs)])""",
    "a spawned pool": """
        from multiprocessing import cpu_count, get_context
        def main():
            pool = get_context("spawn").Pool(cpu_count())
            learning_curve(pool.starmap_async(one, [(5, 0.03, 0.97)] * 100).get())
            pool.close()""",
    "tqdm's pool": """
        from tqdm.contrib.concurrent import process_map
        def main():
            learning_curve(process_map(one, [5] * 100, [0.03] * 100, [0.97] * 100))""",
    "pools from their own modules": """
        from concurrent.futures.process import ProcessPoolExecutor
        from multiprocessing.pool import Pool
        def main():
            with Pool(2) as trial, ProcessPoolExecutor(initializer=globals().update, initargs=[{"A": 0.03}]) as pool:
                trial.apply(one, (0, 9.0, 0.5))
                learning_curve(list(pool.map(lambda _: one(5, A, 0.97), range(100))))""",
    "processes that wait for work": """
        import multiprocessing as mp
        def work(todo, done):
            done.extend(one(*job) for job in iter(todo.get, None))
        def main():
            with mp.Manager() as manager:
                todo, done = mp.JoinableQueue(), manager.list()
                (worker := mp.Process(target=work, args=(todo, done))).start()
                for job in [(5, 0.03, 0.97)] * 100 + [None]:
                    todo.put(job)
                worker.join()
                learning_curve(list(done))""",
    "shared memory": """
        import multiprocessing as mp
        def main():
            done, returns = mp.Value("i", 0), mp.Array("d", 400)
            with done.get_lock():
                returns[:], done.value = one(5, 0.03, 0.97), 1
            learning_curve([returns[:]])""",
    "tests of its own first": """
        def main():
            policy = LinearSoftmax(FourierBasis(StoppedCar().obs_ranges, 0), 2)
            run_simple_rl_algorithm(StoppedCar(), policy, 1.0, 1.0, 3)
            update_policy(policy, [np.ones(2)], [0], [1.0], 0.5, 1.0)
            assert policy.theta.any()
            assert np.mean(one(1, 0.1, 0.9)[-50:]) > 3
            learning_curve([one(5, 0.03, 0.97) for _ in range(100)])""",
    "the first of two is plotted": """
        def main():
            runs = [np.float32([one(5, alpha, 0.97) for _ in range(20)]) for alpha in (0.03, 1e-5)]
            learning_curve(runs[0])""",
    "its own plot, and an afterthought": """
        def main():
            plt.plot(np.mean([one(5, 0.03, 0.97) for _ in range(100)], axis=0))
            print(np.mean(one(5, 9.0, 0.97)))""",
    "trials before and after": """
        def main():
            learning_curve([one(0, 9.0, 0.5)])
            final = [one(5, 0.03, 0.97) for _ in range(100)]
            one(1, 1e-5, 1.0)
            learning_curve(final)
            open("/no/such/folder/results.txt", "w")""",
    "a search for the best": """
        def main():
            alpha = max((1e-5, 0.03, 9.0), key=lambda alpha: np.mean(one(5, alpha, 0.97)[-50:]))
            learning_curve([one(5, alpha, 0.97) for _ in range(100)])""",
    "a search that stops when it is good": """
        def main():
            for alpha in (1e-5, 0.03, 9.0):
                returns = [one(5, alpha, 0.97) for _ in range(5)]
                if np.mean(returns, axis=0)[-50:].mean() > 7:
                    break
            learning_curve(returns)""",
}


def with_script(script):
    return {"my_hw6.py": FUNCTIONS + ONE + textwrap.dedent(script)}


@pytest.mark.parametrize("name", SCRIPTS)
def test_the_setting_that_the_script_ends_up_using_is_graded(name, gradescope):
    results = run_autograder(gradescope(STOPPED, with_script(SCRIPTS[name])))
    assert "order = 5, alpha = 0.03, gamma = 0.97" in all_text(results)
    assert ("plain numbers" in all_text(results)) == ("search" in name)
    assert results["score"] == 80


def test_a_script_that_needs_arguments_is_told_what_to_write(grade):
    script = 'if __name__ == "__main__":\n    learning_curve([one(5, float(sys.argv[1]), 0.97)])'
    [result] = grade(STOPPED, with_script(script)["my_hw6.py"], "learning").selected
    assert "stopped with IndexError" in result.message and "plain numbers" in result.message


NEW_PYTHON = """
import itertools, math
type Row = list[float]
def first[T](items: list[T]) -> T:
    return items[0]
def dot(one, other):
    return math.sumprod(first(list(itertools.batched(one, len(one)))), other) + len(f"{"".join([])}")
"""
GREEDY = "self.getQ(nextState, self.getAction(nextState, explore=False))"
NEXT_VALUE = "max([self.getQ(nextState, a) for a in self.actions])"
NO_ACTION = edited(HILL, "return self.actions[0]", "return None")


@pytest.mark.parametrize(
    "source",
    [
        edited(HILL, "self.featureExtractor(state).dot(", "dot(self.featureExtractor(state).tolist(), ") + NEW_PYTHON,
        edited(NO_ACTION, NEXT_VALUE, GREEDY),
        edited(
            edited(NO_ACTION, NEXT_VALUE, GREEDY),
            "coasting + (a - 1) * self.force",
            "abs(coasting + (a - 1) * self.force)",
        ),
        edited(
            HILL,
            "max([self.Q[nextState, a] for a in self.actions])",
            "self.Q[nextState, self.getAction(nextState, False)]",
        ),
        edited(HILL, "        return max(safe,", "        random.shuffle(self.actions)\n        return max(safe,"),
        "import seaborn, jinja2\nimport matplotlib.pyplot as plt\nfrom tqdm import tqdm\n" + HILL,
        re.sub(r"\b(explore|maxCoeff|scale|nextState)\b", r"my_\1", HILL),
        HILL.replace("explore: bool", "*, explore: bool"),
    ],
    ids=[
        "3.12",
        "greedy target",
        "greedy target, absolute limit",
        "tabular greedy target",
        "shuffles",
        "unused imports",
        "renamed parameters",
        "keyword only",
    ],
)
def test_right_mountain_cars_keep_their_marks(source, gradescope):
    results = run_autograder(gradescope(MOUNTAIN, {"submission.py": source}))
    assert results["score"] == 50, all_text(results)


@pytest.mark.parametrize("library", ["playwright", "mypy", "xdist"])
def test_a_library_that_is_only_installed_here_is_missing_as_on_gradescope(library, grade):
    __import__(library)
    result = grade(STOPPED, f"import {library}\n{CAR}", "softmax")
    assert f"No module named '{library}'. This homework has only" in result.notes[0]


def test_a_guard_inside_the_logarithm_costs_nothing(grade):
    source = edited(CAR, "np.log(probabilities[action])", "np.log(probabilities[action] + 1e-8)")
    assert grade(STOPPED, source, "logprob", "gradient").score == 20


def test_counting_a_step_after_its_choice_costs_nothing(grade):
    source = HILL.replace("(self.explorationProb, self.numIters", "(self.explorationProb, self.numIters - 1")
    assert grade(MOUNTAIN, source, "3b", "4a").score == 20


def test_a_line_that_failed_earlier_is_not_said_to_have_stopped_the_script(grade):
    [result] = grade(STOPPED, "import seaborn\n" + CAR, "learning").selected
    assert "Read from main(): order = 5, alpha = 0.03, gamma = 0.97." in result.notes
