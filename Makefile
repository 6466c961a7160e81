PYTHON ?= $(shell scripts/find-python)
BIN := .venv/bin
READY := .venv/ready

.PHONY: all test lint blanks lock

all: $(READY)
	$(BIN)/autograder grade stopped-car reference/stopped_car/my_hw6.py --trust-submissions
	$(BIN)/autograder grade mountain-car reference/mountain_car/submission.py --trust-submissions
	$(BIN)/autograder build

test: $(READY)
	$(BIN)/autograder validate
	$(BIN)/pytest -n 2

# Solutions of one assignment share a module name, so mypy takes them apart from the blank files.
# The blank my_hw6.py uses names that the student will define; its solution is checked in its place.
lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy autograder benchmarks student_template --exclude my_hw6.py
	$(BIN)/mypy reference/*/*.py

blanks: $(READY)
	$(BIN)/python -m autograder.staff.blank

# Needs uv.
COMPILE := uv pip compile pyproject.toml --quiet --universal --python-version 3.12 --no-header --no-annotate
lock:
	$(COMPILE) -o requirements.txt
	$(COMPILE) --extra dev -c requirements.txt -o requirements-dev.txt

$(READY): pyproject.toml requirements-dev.txt
	"$(PYTHON)" -c 'import autograder'
	"$(PYTHON)" -m venv --clear .venv
	$(BIN)/pip install --quiet -r requirements-dev.txt
	$(BIN)/pip install --quiet --no-deps --no-build-isolation -e .
	touch $@
