# Needs only make and Python 3.11 to 3.14. `make PYTHON=/path/to/python3 ...` picks the Python.

CANDIDATES := python3 python3.13 python3.12 python3.11 python3.14 python
CHECK := scripts/check_python.py
PYTHON ?= $(or $(shell for p in $(CANDIDATES); do $$p $(CHECK) 2>/dev/null && echo $$p && break; done),python3)

BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --disable-pip-version-check -c constraints.txt
CHECK_VENV := $(BIN)/python $(CHECK) || { echo "Delete .venv, which was made with that Python." >&2; exit 1; }

.PHONY: run test test-long chaos chaos-short mutation bench lint down install

run: .venv/.installed
	$(BIN)/onrecord interview career-profile --evidence examples/resume.md

# Three processes on two cores, because the tests spend much of their time waiting for servers.
test: .venv/.installed-dev
	$(BIN)/pytest -q -n 3 --dist loadfile

test-long: .venv/.installed-dev
	$(BIN)/pytest -m long

chaos: .venv/.installed-dev
	$(BIN)/python -m tests.chaos

chaos-short: .venv/.installed-dev
	$(BIN)/python -m tests.chaos --short

mutation: .venv/.installed-dev
	$(INSTALL) -e '.[mutation]'
	$(BIN)/python -m tests.released.mutation 1

bench: .venv/.installed-dev
	$(INSTALL) -e '.[bench]'
	LANGSMITH_TRACING=false $(BIN)/python -m benchmarks.turns
	$(BIN)/python -m benchmarks.cold
	$(BIN)/python -m benchmarks.provider
	$(BIN)/python -m benchmarks.sharing
	$(BIN)/python -m benchmarks.waiting
	$(BIN)/python -m benchmarks.catalog
	$(BIN)/python -m benchmarks.results
	$(BIN)/python -m benchmarks.checkpoints
	$(BIN)/python -m benchmarks.verify_memory
	$(BIN)/python -m benchmarks.intake
	$(BIN)/python -m benchmarks.local_assessor

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

down: .venv/.installed
	$(BIN)/onrecord down

install: .venv/.installed

.venv/.installed: pyproject.toml constraints.txt | $(BIN)/pip
	@$(CHECK_VENV)
	$(INSTALL) -e .
	@touch $@

.venv/.installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	@$(CHECK_VENV)
	$(INSTALL) -e '.[dev]'
	@touch .venv/.installed $@

$(BIN)/pip:
	@"$(PYTHON)" $(CHECK)
	@"$(PYTHON)" -m venv .venv || { \
	  echo "Python could not make a virtual environment. On Debian and Ubuntu, install python3-venv."; \
	  exit 1; } >&2
