PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin

.PHONY: demo test long-test lint

demo: $(VENV)/.plain
	@$(BIN)/alight demo $(ARGS)

test: $(VENV)/.development
	$(BIN)/pytest --numprocesses 2 --dist loadfile $(ARGS)

long-test: $(VENV)/.development
	$(BIN)/pytest -m long -s $(ARGS)

lint: $(VENV)/.development
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Set-up talks on standard error, so that `make demo ARGS=--json` prints JSON alone.
$(VENV)/.plain: pyproject.toml
	@echo "Installing Alight in $(VENV)" >&2
	@$(PYTHON) -m venv $(VENV)
	@$(BIN)/pip install --quiet --editable . >&2
	@touch $@

$(VENV)/.development: $(VENV)/.plain
	$(BIN)/pip install --quiet --editable ".[companion,vicon,train,cluster,physics,gym,test,lint]" "torch==2.13.0"
	@touch $@
