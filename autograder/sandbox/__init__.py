"""Running student code in a worker, and talking to it."""
