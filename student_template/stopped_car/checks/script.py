"""Rehearsing the student's script with made-up returns, to see which setting it uses. It runs in a worker."""

import contextlib
import copy
import inspect
import time
from collections import Counter
from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np

from autograder import Misuse, script_steps
from checks.pools import pools_replaced, replaced
from stoppedcar import StoppedCar, observe

Setting = tuple[Any, Any, Any]  # order, alpha, gamma
MOST_EPISODES = 100_000  # made-up ones, for a script that would go on for ever
EPISODES = 400  # of a lifetime
AFTERTHOUGHT = 0.25  # a setting that ran less than this share of the most run one's episodes was only tried
WHAT_TO_WRITE = "Set order, alpha and gamma to plain numbers in main(), and run your lifetimes with those."


class Enough(BaseException):
    """No `except Exception` of the student's can catch it."""


class Rehearsal:
    """Each episode lasts one step and pays `score(index, setting)`. At most a lifetime's first is learned from."""

    def __init__(self, score: Callable[[int, Setting], float], *, learns: bool) -> None:
        self.scores: dict[Setting, float] = {}
        self.latest: Setting | None = None
        self.plotted: Setting | None = None
        self.problem = ""
        self._score, self._learns, self._episodes = score, learns, 0
        self._policy: Any = None
        self._lifetimes: dict[str, tuple[Setting, Any, int]] = {}  # with their returns and their length
        self._uses: Counter[Setting] = Counter()  # in episodes, and in the order of each one's last use

    def run(self, student: ModuleType) -> Setting:
        with (
            pools_replaced(),
            replaced(StoppedCar, step=self._step),
            replaced(time, sleep=lambda seconds: None),
            contextlib.suppress(Enough),
        ):
            names: dict[str, Any] = {}
            for names, error in script_steps(student):
                self._intercept(names)
                if isinstance(error, Enough):
                    break
                if error:
                    self.problem = _described(error) or self.problem
            if not self.latest:
                self._call_main(names)
        most = max(self._uses.values(), default=0)
        serious = [setting for setting, episodes in self._uses.items() if episodes >= AFTERTHOUGHT * most]
        if not (setting := self.plotted or next(reversed(serious), None)):
            cause = f"stopped with {self.problem:.300}" if self.problem else "ended"
            raise Misuse(f"Run with no arguments, your script {cause} before it ran a lifetime. {WHAT_TO_WRITE}")
        return setting

    @property
    def is_plain(self) -> bool:
        """Whether the script ran whole lifetimes of one setting, and so can't have been testing its update."""
        return len(self.scores) == 1 and self._uses.total() >= EPISODES and not self.problem

    def _call_main(self, names: dict[str, Any]) -> None:
        """For a file that never calls it. An exception shows the student's line."""
        try:
            if "main" in names:
                names["main"]()
        except (SystemExit, Exception) as error:
            self.problem = self.problem or _described(error)
            if not self.latest and not isinstance(error, SystemExit | TypeError | NameError | PermissionError):
                raise

    def _intercept(self, names: dict[str, Any]) -> None:
        if isinstance(names.get("LinearSoftmax"), type):
            names["LinearSoftmax"].get_action = lambda *args, **kwargs: 0
        wrappers = {
            "update_policy": self._update,
            "run_simple_rl_algorithm": self._lifetime,
            "learning_curve": self._plot,
        }
        for name, wrap in wrappers.items():
            function = names.get(name)
            if inspect.isfunction(function) and function.__module__ != __name__:
                names[name] = function.__globals__[name] = wrap(function)

    def _step(self, action: Any) -> tuple[Any, float, bool]:
        self._count_episode()
        return observe(8.5, 0.0), self.scores[self.latest] if self.latest else 0.0, True

    def _count_episode(self) -> None:
        self._episodes += 1
        if self._episodes > MOST_EPISODES:
            self.problem = "it went on for too long"
            raise Enough

    def _note(self, policy: Any, alpha: Any, gamma: Any) -> Setting:
        self._policy = policy
        self.latest = policy.basis.order, *(np.asarray(value).tolist() for value in (alpha, gamma))
        if self.latest not in self.scores:
            self.scores[self.latest] = self._score(len(self.scores), self.latest)
        return self.latest

    def _use(self, setting: Setting, episodes: int) -> None:
        self.latest, self.problem = setting, ""  # whatever went wrong before, it did not stop the script
        self._uses[setting] = self._uses.pop(setting, 0) + episodes

    def _update(self, original: Any) -> Callable[..., None]:
        def update_policy(*args: Any, **kwargs: Any) -> None:
            if not args or args[0] is not self._policy:  # a lifetime's first episode
                policy, _, _, _, alpha, gamma, *_ = _arguments(original, args, kwargs)
                self._note(policy, alpha, gamma)
                with contextlib.suppress(Exception):  # a script may test its update; other checks report its bugs
                    if self._learns:
                        original(*args, **kwargs)
            if self.latest:
                self._use(self.latest, 1)

        return update_policy

    def _lifetime(self, original: Any) -> Callable[..., Any]:
        def run_simple_rl_algorithm(*args: Any, **kwargs: Any) -> Any:
            self._count_episode()
            values = _arguments(original, args, kwargs)
            plain = [value.basis.order if hasattr(value, "basis") else value for value in values]
            key = repr([value for value in plain if not isinstance(value, StoppedCar)])
            if key not in self._lifetimes or len(values) < 5:  # with fewer, the setting may be in globals
                self._policy, before = None, self._episodes
                returns = original(*args, **kwargs)
                setting = self.latest if self._policy and self.latest else self._note(*values[1:4])
                self._lifetimes[key] = setting, returns, self._episodes - before
                self._use(setting, 0)
            else:
                setting, returns, episodes = self._lifetimes[key]
                self._use(setting, episodes)
            self._policy = None
            return copy.copy(returns)

        return run_simple_rl_algorithm

    def _plot(self, original: Any) -> Callable[..., None]:
        def learning_curve(*args: Any, **kwargs: Any) -> None:
            self.plotted = self.latest
            with contextlib.suppress(TypeError, ValueError, IndexError):  # the returns tell which setting they are of
                last = np.asarray(_arguments(original, args, kwargs)[0], float).flat[-1]
                nearest = min(self.scores, key=lambda setting: abs(self.scores[setting] - last))
                if abs(self.scores[nearest] - last) < 1e-5:  # they may have been rounded to single precision
                    self.plotted = nearest

        return learning_curve


def _described(error: BaseException) -> str:
    is_normal_exit = isinstance(error, SystemExit) and not error.code
    return "" if is_normal_exit else f"{type(error).__name__}: {error}"


def _arguments(function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> list[Any]:
    """In the order of the parameters, whatever those are called."""
    bound = inspect.signature(function).bind(*args, **kwargs)
    bound.apply_defaults()
    return list(bound.arguments.values())
