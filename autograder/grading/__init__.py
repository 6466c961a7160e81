"""Running the checks, explaining the failures, and scoring."""
