"""Drawing the result record for a terminal, for Gradescope and for a whole class."""
