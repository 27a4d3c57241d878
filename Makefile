PYTHON ?= python3
# How many processes run the tests. With 0, pytest runs them itself.
PROCESSES ?= auto
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable

.PHONY: serve test lint bench derived lock

serve: .venv/has-service
	$(BIN)/proximap serve $(ARGS)

test: .venv/has-test
	$(BIN)/pytest --numprocesses $(PROCESSES) --dist loadfile --no-loadscope-reorder $(ARGS)

lint: .venv/has-test .venv/has-ci
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

bench: .venv/has-test .venv/has-bench
	$(BIN)/python -m benchmarks $(ARGS)

# Writes the files that follow from the declarations of options, data fields and results.
derived: .venv/has-service
	$(BIN)/proximap openapi > openapi/openapi.json
	$(BIN)/python scripts/keywords.py > .venv/keywords.py && mv .venv/keywords.py core/proximap/keywords.py

# Needs uv. One file pins every dependency, for all platforms and supported Pythons.
lock:
	uv pip compile pyproject.toml --quiet --all-extras --universal --python-version 3.11 \
		--no-annotate --custom-compile-command "make lock" --output-file constraints.txt

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/has-service: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) .
	touch $@

.venv/has-%: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) ".[$*]"
	touch $@
