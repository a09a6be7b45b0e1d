# Every target sets up what it needs; only Python 3.11 or newer and make have to be installed.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python

.PHONY: demo test test-portable lint format bench

demo: .venv/product
	$(BIN)/firth demo

test: .venv/tools
	$(BIN)/pytest

# The kernels as a CPU without wide vectors compiles them, and with their indices checked.
# PORTABLE=tests runs every test so.
PORTABLE ?= tests/core tests/models/test_sgd.py tests/models/test_count_vectors.py tests/subword/test_inputs.py
test-portable: .venv/tools
	NUMBA_CPU_NAME=generic NUMBA_BOUNDSCHECK=1 $(BIN)/pytest $(PORTABLE)

lint: .venv/tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: .venv/tools
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .

# TASKS="skipgram cbow" runs only those tasks and keeps the other tables.
bench: .venv/tools
	$(BIN)/python -m benchmarks $(TASKS)

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv

.venv/product: pyproject.toml | $(BIN)/uv
	$(INSTALL) --editable .
	touch $@

# Tests pin PyTorch. pip installs it because, unlike uv, it heeds your pip.conf and PIP_* settings:
# on Linux, name an index or a folder with a CPU build there to save the download of CUDA.
.venv/torch: | $(BIN)/uv
	$(BIN)/python -m pip install --quiet torch==2.13.0
	touch $@

.venv/tools: .venv/product .venv/torch
	$(INSTALL) --group test --group lint
	touch $@
