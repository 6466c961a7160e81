"""What checks are written with. Authors import all of it from `autograder` itself."""
