"""From outcomes to faults: the search for a patch, known mistakes, and runs with a fault out of the way."""
