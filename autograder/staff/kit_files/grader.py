"""Checks your homework. Try `python grader.py --help`."""

from autograder.kit import main

if __name__ == "__main__":
    main()
