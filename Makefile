# Every target sets up what it needs in $(VENV), from nothing but Python 3.11.
PYTHON ?= $(shell command -v python3.11 || command -v python3)
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo install test check schemas bench

demo: install
	$(BIN)/python examples/demo.py

install: $(VENV)/.installed

# The tests start hundreds of commands. Where PYTHONDONTWRITEBYTECODE is set, each would compile the source anew.
test: $(VENV)/.installed-dev
	$(BIN)/python -m compileall -q schemas services tools
	$(BIN)/python -m pytest --numprocesses 3 --dist loadfile

check: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy deploy/local-kafka
	$(BIN)/lint-imports

schemas: install
	$(BIN)/python -m moorage_schemas.generate schemas

bench: $(VENV)/.installed-dev
	$(BIN)/python -m tools.bench.speed $(OPTIONS)

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Moorage needs Python 3.11 or newer: make PYTHON=PATH")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	@touch $@

$(VENV)/.installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	@touch $@ $(VENV)/.installed
