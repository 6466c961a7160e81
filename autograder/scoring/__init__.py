"""From outcomes, faults and the rubric to points. Nothing here starts a process."""
