PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --no-compile

# Numba compiles while the tools install, and the linters run beside it and the tests.
MAKEFLAGS += --jobs=2
# pip would compile every module of every package. Python keeps those that are imported instead.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint check compiled

demo: .venv/.base
	$(BIN)/roost demo

# Each worker has a core, so its libraries' own threads would only wait for each other.
test: compiled .venv/.dev
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest --numprocesses=auto --maxprocesses=4 --dist=loadfile

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

check: test lint

compiled: .venv/.base
	$(BIN)/python -m tests.warm_up

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.base: pyproject.toml | $(BIN)/python
	$(INSTALL) --editable .
	touch $@

.venv/.dev: .venv/.base
	$(INSTALL) --editable ".[dev,mavsdk,train]" "torch==2.13.0"
	touch $@
