PYTHON ?= python3
ROS_WHEELS ?= kilted
BIN := .venv/bin
LOCK := locks/$(ROS_WHEELS).txt
INSTALL := $(BIN)/pip install --quiet --disable-pip-version-check --constraint $(LOCK) --editable
PYTEST := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -q

.PHONY: demo test

demo: .venv/ros
	$(BIN)/pi2-ddp learn

test: .venv/test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(PYTEST) -m 'not nodes' --numprocesses 2
	$(PYTEST) -m nodes

.venv/ros: setup.py $(LOCK)
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(INSTALL) '.[ros]'
	touch $@

.venv/test: .venv/ros
	$(INSTALL) '.[ros,dev,dask,mujoco,robots]'
	touch $@
