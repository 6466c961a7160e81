"""From checks to outcomes."""
