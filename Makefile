PYTHON ?= python$(shell cat .python-version)
CORES ?= 8
BIN := .venv/bin

.PHONY: setup run test lint

setup: .venv/.installed

.venv/.installed: pyproject.toml envs/constraints.txt
	$(PYTHON) -c 'import sys; sys.exit(None if sys.version_info[:2] == (3, 14) else "The pins need Python 3.14, as h5py and POT have no wheels for later ones: make PYTHON=python3.14")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --constraint envs/constraints.txt --editable '.[dev]'
	$(BIN)/pip install --constraint envs/constraints.txt --editable '.[open3d]' \
		|| echo 'Open3D could not be installed here. Everything but the target meshes works without it.'
	touch $@

run: setup
	$(BIN)/snakemake --cores $(CORES) all

test: setup
	$(BIN)/pytest -n 2 --dist loadfile -m 'not slow'

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/snakefmt --check Snakefile workflow
