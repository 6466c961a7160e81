"""Which faults are found, for programs that are only tables of functions, their calls and their bugs."""

from dataclasses import dataclass, field

import pytest
from tables import PLENTY, check, edit, outcome

from autograder.assignment.catalogue import Mistake
from autograder.assignment.definition import Part
from autograder.faults import Location, Patch
from autograder.repair.isolation import Definition, Found, Slip, isolate

PARTS = {
    "a": Part("", ("f",)),
    "b": Part("", ("g",), ("a", "c")),
    "c": Part("", ("h",), ("b",)),
    "run": Part("", ("main",), ("b",), own_code_only=True),
}
ENTRIES = {"a-visible": "f", "b-visible": "g", "c-visible": "h", "run-long": "g", "a-hidden": "f", "b-hidden": "g"}
CHECKS = {name: check(name) for name in ENTRIES}
KNOWN = Mistake("known", "a", "A hint.", ())


@dataclass
class Program:
    """It is its own laboratory. A function's bug is a typo, hidden typo, blank, stub, or deep: no edit mends it."""

    bugs: dict
    calls: dict = field(default_factory=lambda: {"g": ["f"]})
    results: frozenset = PLENTY
    names: dict = field(default_factory=dict)

    def outcome(self, of, faults):
        patched = {made.function for fault in faults if isinstance(fault.fix, Patch) for made in fault.fix.edits}
        bases = [fault.part for fault in faults if fault.part in PARTS[of.part].builds_on]
        offered = {name for base in bases for name in PARTS[base].functions} - patched
        called, answered, waiting = [], [], [ENTRIES[of.id]]
        while waiting:
            if (name := waiting.pop()) in offered:
                answered.append(name)
            elif name not in called:
                called.append(name)
                waiting += self.calls.get(name, [])
        bugs = [self.bugs[name] for name in called if name in self.bugs and name not in patched]
        bugs = [bug for bug in bugs if of.hidden or bug != "hidden typo"]
        return outcome(
            of, not bugs, called, answered, "blank" in bugs, self.results | ({7, 8, 9} if of.hidden else set())
        )

    def run(self, checks, faults):
        return {of.id: self.outcome(of, faults) for of in checks}

    def run_with_solution(self, of, faults):
        return outcome(of, "main" not in self.bugs)

    def search(self, outcomes, faults, left_alone, thorough):
        patched = {made.function for fault in faults if isinstance(fault.fix, Patch) for made in fault.fix.edits}
        typos = [
            name for name in sorted(outcomes[0].called - left_alone - patched) if "typo" in self.bugs.get(name, "")
        ]
        return Found([Slip(edit(name), (Location("f.py", 1),)) for name in typos])

    def name_mistakes(self, checks, faults):
        return {of.id: self.names[of.id] for of in checks if of.id in self.names}

    def definitions(self):
        return {name: Definition(name, self.bugs.get(name) == "stub") for name in ("f", "g", "h", "main")}

    def isolated(self, *, with_hidden=True):
        state = None
        for hidden in (False, True)[: 1 + with_hidden]:
            state = isolate(PARTS, self.run([of for of in CHECKS.values() if of.hidden == hidden], []), self, state)
        return state


def described(state):
    kinds = {(True, False): "patch", (False, False): "unexplained", (False, True): "no attempt"}
    return [(fault.part, kinds[isinstance(fault.fix, Patch), fault.is_no_attempt]) for fault in state.faults]


@pytest.mark.parametrize(
    ("program", "faults", "aided"),
    [
        pytest.param(Program({}), [], {}, id="right code"),
        pytest.param(Program({"f": "typo"}), [("a", "patch")], {"b": "a"}, id="a typo"),
        pytest.param(Program({"f": "deep"}), [("a", "unexplained")], {"b": "a"}, id="a deep bug"),
        pytest.param(Program({"f": "blank"}), [("a", "no attempt")], {"b": "a"}, id="a blank"),
        pytest.param(Program({"f": "stub"}), [("a", "no attempt")], {"b": "a"}, id="a stub"),
        pytest.param(Program({"f": "typo", "g": "typo"}), [("a", "patch"), ("b", "patch")], {}, id="two parts"),
        pytest.param(Program({"f": "typo", "g": "deep"}, {}), [("a", "patch"), ("b", "unexplained")], {}, id="apart"),
        pytest.param(Program({"h": "typo"}, {"f": ["h"]}), [("c", "patch")], {"a": "c"}, id="a later part's function"),
        pytest.param(
            Program({"h": "deep"}, {"g": ["h"], "h": ["g"]}), [("c", "unexplained")], {"b": "c"}, id="circular"
        ),
        pytest.param(Program({"k": "typo"}, {"f": ["k"], "g": ["k"]}), [("a", "patch")], {"b": "a"}, id="a helper"),
        pytest.param(Program({"f": "typo", "k": "typo"}, {"f": ["k"]}), [("a", "patch")] * 2, {}, id="two at once"),
        pytest.param(Program({"f": "hidden typo"}), [("a", "patch")], {"b": "a"}, id="only hidden checks see it"),
    ],
)
def test_each_bug_is_one_fault_of_the_part_that_has_it(program, faults, aided):
    state = program.isolated()
    assert described(state) == faults
    assert {
        name[0]: "".join(standing.aided_by) for name, standing in state.standings.items() if standing.aided
    } == aided


def test_a_patch_carries_on_into_the_hidden_checks():
    [fault] = Program({"f": "typo"}).isolated().faults
    assert fault.explains == {"a-visible", "a-hidden"}


def test_a_patch_that_few_inputs_have_tried_counts_only_once_the_hidden_checks_prove_it():
    program = Program({"f": "typo"}, results=frozenset({1, 2}))
    assert described(program.isolated(with_hidden=False)) == [("a", "unexplained")]
    assert described(program.isolated()) == [("a", "patch")]


def test_a_patch_that_breaks_a_passed_check_of_another_part_is_none():
    class Compensating(Program):
        def outcome(self, of, faults):
            return outcome(of, not faults, ["g", "f"]) if of.part == "b" else super().outcome(of, faults)

    assert described(Compensating({"f": "typo"}).isolated(with_hidden=False)) == [("a", "unexplained")]


@pytest.mark.parametrize("bug", ["typo", "deep"])
def test_a_known_mistake_names_its_fault(bug):
    [fault] = Program({"f": bug}, names={"a-visible": KNOWN, "a-hidden": KNOWN}).isolated().faults
    assert (fault.mistake, isinstance(fault.fix, Patch)) == (KNOWN, bug == "typo")


@pytest.mark.parametrize(
    ("bugs", "calls", "under", "with_solution"),
    [
        pytest.param({"f": "deep"}, {"g": ["f"]}, "a b c run", 1, id="it calls the faulty part"),
        pytest.param({"f": "blank", "g": "deep"}, {}, "b c run", 1, id="a blank that it never calls"),
        pytest.param({"f": "deep", "main": "deep"}, {"g": ["f"]}, "a b c run", 0, id="and its setting is poor"),
    ],
)
def test_a_long_check_rests_on_the_parts_that_it_calls(bugs, calls, under, with_solution):
    standing = Program(bugs, calls).isolated().standings["run-long"]
    assert (" ".join(standing.parts_under), standing.with_solution) == (under, with_solution)
