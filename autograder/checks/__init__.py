"""One package an assignment, and the toolkit that their checks are written with."""
