PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test

demo: .venv/ros
	$(BIN)/pi2-ddp learn

test: .venv/test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest -q

.venv/ros: setup.py
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[ros]'
	touch $@

.venv/test: .venv/ros
	$(BIN)/pip install --quiet --editable '.[ros,dev,robots,dask,mujoco]'
	touch $@
