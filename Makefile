PYTHON ?= python3
BIN := .venv/bin
INSTALL = $(if $(shell command -v uv),uv pip install --quiet --python $(BIN)/python,$(BIN)/python -m pip install --quiet)
PYTEST := $(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist loadgroup --nbval --nbval-current-env

.PHONY: demo lab test test-all lint benchmarks screenshot

demo: .venv/has-dqkit
	$(BIN)/dqkit demo

lab: .venv/has-lab
	$(BIN)/jupyter lab notebooks $(if $(filter 0,$(shell id -u)),--allow-root)

test: .venv/has-dev
	@echo "The tests marked slow are left out. To run them too: make test-all"
	$(PYTEST) -m "not slow"

test-all: .venv/has-dev
	$(PYTEST) --durations 20

lint: .venv/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmarks: .venv/has-dev
	$(BIN)/python -m benchmarks

screenshot: .venv/has-dev
	$(BIN)/python -m tests.browser.screenshot

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/has-dqkit: pyproject.toml | $(BIN)/python
	$(INSTALL) --editable .
	@touch $@

# .venv/has-lab installs the extra called lab, and so on.
.venv/has-%: pyproject.toml | $(BIN)/python
	$(INSTALL) --editable '.[$*]'
	@touch $@
