PYTHON ?= python3
# How many processes run the tests. With 0, pytest runs them itself.
PROCESSES ?= auto
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable
NODE_MODULES := tests/service/clients/node_modules

.PHONY: serve test lint bench derived lock

serve: .venv/has-service
	$(BIN)/proximap serve $(ARGS)

test: .venv/has-test
	$(BIN)/pytest --numprocesses $(PROCESSES) --dist loadfile --no-loadscope-reorder $(ARGS)

lint: .venv/has-test .venv/has-ci $(NODE_MODULES)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(NODE_MODULES)/.bin/tsc --project jsconfig.json

bench: .venv/has-test .venv/has-bench
	$(BIN)/python -m benchmarks $(ARGS)

# Writes the files that follow from the declarations of options, data fields and results.
derived: .venv/has-service
	$(BIN)/proximap openapi > openapi/openapi.json
	$(BIN)/python scripts/keywords.py > .venv/keywords.py && mv .venv/keywords.py core/proximap/keywords.py
	for page in options results; do $(BIN)/python scripts/reference.py $$page > docs/$$page.md; done

# Needs uv. One file pins every dependency, for all platforms and supported Pythons.
lock:
	uv pip compile pyproject.toml --quiet --all-extras --universal --python-version 3.11 \
		--no-annotate --custom-compile-command "make lock" --output-file constraints.txt

$(NODE_MODULES): $(dir $(NODE_MODULES))package-lock.json
	npm ci --silent --prefix $(dir $@)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/has-service: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) .
	touch $@

.venv/has-%: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) ".[$*]"
	touch $@
