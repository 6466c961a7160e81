"""The commands that only staff run: build, validate and batch."""
