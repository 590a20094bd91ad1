# Needs only make and Python 3.11 or newer. `make PYTHON=/path/to/python3 ...` picks the Python.

CANDIDATES := python3 python3.14 python3.13 python3.12 python3.11 python
NEW_ENOUGH := -c 'import sys; sys.exit(sys.version_info < (3, 11))'
PYTHON ?= $(shell for p in $(CANDIDATES); do $$p $(NEW_ENOUGH) 2>/dev/null && echo $$p && break; done)

BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --disable-pip-version-check -c constraints.txt

.PHONY: run test test-long chaos chaos-short bench lint down install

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

bench: .venv/.installed-dev
	$(INSTALL) -e '.[bench]'
	LANGSMITH_TRACING=false $(BIN)/python -m benchmarks.turns
	$(BIN)/python -m benchmarks.sharing
	$(BIN)/python -m benchmarks.waiting
	$(BIN)/python -m benchmarks.catalog

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

down: .venv/.installed
	$(BIN)/onrecord down

install: .venv/.installed

.venv/.installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) -e .
	@touch $@

.venv/.installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) -e '.[dev]'
	@touch .venv/.installed $@

$(BIN)/pip:
	@"$(PYTHON)" $(NEW_ENOUGH) 2>/dev/null || { \
	  echo "onrecord needs Python 3.11 or newer, and found: $$("$(or $(PYTHON),python3)" --version 2>&1)."; \
	  echo "Install one, or name it: make PYTHON=/path/to/python3.11"; exit 1; } >&2
	@"$(PYTHON)" -m venv .venv || { \
	  echo "Python could not make a virtual environment. On Debian and Ubuntu, install python3-venv."; \
	  exit 1; } >&2
