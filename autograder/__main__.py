from autograder.staff.cli import main

main()
