PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --disable-pip-version-check --quiet --constraint constraints.txt

.PHONY: demo install test test-slow lint benchmark

demo: install
	$(BIN)/spoofgauge run

install: .venv/.installed

.venv/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	@echo "Installing spoofgauge into .venv; this takes a few minutes."
	$(PIP) --editable .
	touch $@

.venv/.installed-dev: .venv/.installed
	$(PIP) --editable ".[dev]"
	touch $@

test: .venv/.installed-dev
	$(BIN)/python -m pytest --numprocesses auto --dist worksteal -m "not slow"

test-slow: .venv/.installed-dev
	$(BIN)/python -m pytest --numprocesses 2 --dist worksteal -m slow

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/snakefmt --check Snakefile workflow/rules.smk

benchmark: .venv/.installed-dev
	$(PIP) --editable ".[benchmark]"
	$(PIP) --no-deps audiomentations==0.43.1
	$(BIN)/python -m benchmarks
