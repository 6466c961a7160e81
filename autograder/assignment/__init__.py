"""Loading a course, its assignments and a rubric, and refusing what can't work."""
