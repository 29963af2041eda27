PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
READY := $(VENV)/.installed

.PHONY: table5 table4 test lint setup

table5 table4: $(READY)
	$(BIN)/python -m reproductions.$@ $(if $(DATA),--data "$(DATA)") $(if $(BUDGET),--budget $(BUDGET))

test: $(READY)
	$(BIN)/python -m pytest -q -n auto --maxprocesses 4 --dist loadfile

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

setup: $(READY)

$(READY): setup.cfg
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable ".[dev,onnx,litert,mqtt,cluster,notebook]"
	touch $@
