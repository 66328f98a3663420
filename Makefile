PYTHON ?= python3
ROS_WHEELS ?= kilted
BIN := .venv/bin
LOCK := locks/$(ROS_WHEELS).txt
INSTALL := $(BIN)/pip install --quiet --disable-pip-version-check --constraint $(LOCK) --editable
ONE_THREAD := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1

.PHONY: demo test test-nodes test-rest

demo: .venv/ros
	$(BIN)/pi2-ddp learn

test: .venv/test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(MAKE) --jobs 2 --output-sync --no-print-directory test-nodes test-rest

# The nodes run in real time and mostly wait, so the other tests take what they leave.
test-nodes: .venv/test
	$(ONE_THREAD) $(BIN)/pytest -q -m nodes

test-rest: .venv/test
	$(ONE_THREAD) nice -n 19 $(BIN)/pytest -q -m 'not nodes' --numprocesses 2

.venv/ros: setup.py $(LOCK)
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(INSTALL) '.[ros]'
	touch $@

.venv/test: .venv/ros
	$(INSTALL) '.[ros,dev,dask,mujoco,robots]'
	touch $@
