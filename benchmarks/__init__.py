"""Measurements and proofs that take too long for CI. Run them from the project's root: `python -m benchmarks.NAME`."""
