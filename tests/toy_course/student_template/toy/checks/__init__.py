from autograder import Assignment, Part

ASSIGNMENT = Assignment(
    support=("dice",),
    parts={
        "totals": Part("Running totals", ("running_totals",)),
        "largest": Part("The largest total", ("largest_total",), builds_on=("totals",)),
        "tally": Part("A tally", ("Tally.add",)),
        "practice": Part("A long run", (), builds_on=("totals",), own_code_only=True),
    },
)
