PYTHON ?= $(shell scripts/find-python)
BIN := .venv/bin
READY := .venv/ready

.PHONY: all test prove lint lock

all: $(READY)
	$(BIN)/autograder grade stopped-car reference/stopped_car/my_hw6.py --trust-submissions
	$(BIN)/autograder grade mountain-car reference/mountain_car/submission.py --trust-submissions
	$(BIN)/autograder build

test: $(READY)
	$(BIN)/pytest -n 2 -m "not slow"

prove: $(READY)
	$(BIN)/autograder validate
	$(BIN)/pytest -n 2 -m slow

# Every assignment has a package called checks, so mypy takes them one at a time.
# A blank file uses names that the student will define; its solution is checked in its place.
lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy autograder benchmarks scripts --exclude /starter/ --exclude plain_training
	MYPYPATH=student_template/mountain_car $(BIN)/mypy benchmarks/plain_training.py
	for private in reference/* autograder/staff/starter/reference/*; do \
		public=$${private%reference/*}student_template/$${private##*/}; \
		scripts=$$(find $$public -maxdepth 1 -name '*.py' ! -name submission.py ! -name my_hw6.py); \
		MYPYPATH=$$private:$$public $(BIN)/mypy --explicit-package-bases $$private/*.py $$public/checks $$scripts || exit; \
	done

# Needs uv.
COMPILE := uv pip compile pyproject.toml --quiet --universal --python-version 3.15 --no-header --no-annotate
lock:
	$(COMPILE) -o requirements.txt
	$(COMPILE) --extra dev -c requirements.txt -o requirements-dev.txt

$(READY): pyproject.toml requirements-dev.txt
	"$(PYTHON)" -c 'import autograder'
	"$(PYTHON)" -m venv --clear .venv
	$(BIN)/pip install --quiet -r requirements-dev.txt
	$(BIN)/pip install --quiet --no-deps --no-build-isolation -e .
	touch $@
