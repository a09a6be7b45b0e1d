# Every target sets up what it needs; only Python 3.11 or newer and make have to be installed.
PYTHON ?= python3
BIN := .venv/bin
UV_INSTALL := $(BIN)/uv pip install --quiet --compile-bytecode
INSTALL := $(UV_INSTALL) --python $(BIN)/python
# The newest Python that Numba supports.
NEWEST := 3.15
NEWEST_PYTHON := .venv-$(NEWEST)/bin/python

.PHONY: demo test test-portable test-newest lint format bench

demo: .venv/product
	$(BIN)/firth demo

# A process for each core. A file's tests stay together, so that they share its fixtures.
test: .venv/tools
	$(BIN)/pytest --numprocesses auto --maxprocesses 8 --dist loadfile --no-loadscope-reorder

# The kernels as a CPU without wide vectors compiles them, and with their indices checked.
# PORTABLE=tests runs every test so.
PORTABLE ?= tests/native tests/core tests/analysis tests/text tests/subword tests/segment \
	tests/corpus/test_damaged_text.py tests/test_damaged_files.py \
	tests/models/test_sgd.py tests/models/test_count_vectors.py
test-portable: .venv/tools
	NUMBA_CPU_NAME=generic NUMBA_BOUNDSCHECK=1 $(BIN)/pytest $(PORTABLE)

# Tests that need no peer and no PyTorch: all that reads Python's objects, and each kind of model.
QUICK ?= tests/native tests/core tests/io tests/corpus tests/analysis tests/text \
	tests/test_released.py tests/counts/test_tfidf.py tests/subword/training/test_twins.py
test-newest: .venv-$(NEWEST)/tools
	$(NEWEST_PYTHON) -m pytest $(QUICK)

lint: .venv/tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: .venv/tools
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .

# TASKS="skipgram cbow" runs only those tasks and keeps the other tables.
# TASKS="--against REV --quick" compares firth with a revision of itself, and changes no table.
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

$(NEWEST_PYTHON): | $(BIN)/uv
ifneq ($(shell command -v micromamba),)
	micromamba create --quiet --yes --prefix ./.venv-$(NEWEST) --channel conda-forge python=$(NEWEST)
else
	$(BIN)/uv venv --quiet --python $(NEWEST) .venv-$(NEWEST)
endif

# PyStemmer has no wheels for it, so this also tests the stemmers in plain Python.
.venv-$(NEWEST)/tools: pyproject.toml | $(NEWEST_PYTHON)
	$(UV_INSTALL) --python $(NEWEST_PYTHON) --editable . --group quick-test
	touch $@
