PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
SHIPPED := CMakeLists.txt $(shell find native experiments -type f 2>/dev/null)
C_FILES = $(shell find native tests benchmarks -name '*.[ch]' -o -name '*.cc' 2>/dev/null)

.PHONY: demo test test-slow constant-time fuzz models lint format install clean

demo: $(VENV)/.built
	$(BIN)/pqrig demo

test: install
	$(BIN)/pytest -n auto --dist worksteal -m "not slow"

test-slow: install $(VENV)/.slow
	$(BIN)/pytest -n auto --dist worksteal -m slow

constant-time: install $(VENV)/.slow
	PQRIG_ALL_BUILDS=1 $(BIN)/pytest -n auto tests/native/test_constant_time.py

fuzz: install
	PYTHONPATH=tests $(BIN)/python -m fuzz $(FUZZ)

models:
	$(PYTHON) models/check.py

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	@$(BIN)/clang-format --dry-run --Werror $(C_FILES)

format: install
	$(BIN)/ruff check --fix-only --quiet .
	$(BIN)/ruff format --quiet .
	@$(BIN)/clang-format -i $(C_FILES)

install: $(VENV)/.dev $(VENV)/.built

clean:
	rm -rf $(VENV) build dist

PIP := $(BIN)/pip install --quiet --disable-pip-version-check
# The build directory is kept, so that a change to one C file recompiles only that file.
EDITABLE := $(PIP) --no-build-isolation -Cbuild-dir=build/editable --editable

$(VENV)/.tools:
	$(PYTHON) -m venv $(VENV)
	$(PIP) 'pip>=24' 'setuptools>=71' 'scikit-build-core>=0.11' 'cffi>=2.1' cmake ninja
	@touch $@

$(VENV)/.built: $(VENV)/.tools pyproject.toml $(SHIPPED)
	$(EDITABLE) .
	@touch $@

$(VENV)/.dev: $(VENV)/.tools pyproject.toml
	$(EDITABLE) '.[dev]'
	@touch $@ $(VENV)/.built

$(VENV)/.slow: $(VENV)/.dev
	$(EDITABLE) '.[emu,esp,fpga,sumo]'
	@touch $@
