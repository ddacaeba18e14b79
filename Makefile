PYTHON ?= python3
VENV ?= .venv
BIN := $(abspath $(VENV))/bin
# The front end has a rule of its own, so installing need not build it again.
INSTALL := SKIP_JUPYTER_BUILDER=1 $(BIN)/uv pip install --quiet --python $(BIN)/python
OLDEST := SKIP_JUPYTER_BUILDER=1 $(BIN)/uv pip install --quiet --python $(VENV)/oldest/bin/python
FRONT_END := notebooks/tour.ipynb $(shell find labextension -name node_modules -prune -o -name lib -prune -o -name tests -prune -o -type f -print)
BENCHMARKS ?= $(basename $(notdir $(shell grep -l __main__ tests/benchmarks/*.py)))

# The tests start some hundred kernels, and each would compile pandas and IPython anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: lab test torture lint bench wheel test-install test-oldest browser

lab: $(VENV)/.package  ## Open JupyterLab on the tour
	$(BIN)/jupyter lab $(if $(filter 0,$(shell id -u)),--allow-root) --LabApp.default_url=/lab/tree/notebooks/tour.ipynb

test: lint browser  ## Lint, then run every test
	cd labextension && npm test
	$(BIN)/pytest --numprocesses 2

torture: browser  ## Run the random and the large tests at their full size
	TORTURE=1 $(BIN)/pytest --numprocesses 2 --timeout 1800 $(shell grep -rl --include='test_*.py' harness.sizes tests)

lint: $(VENV)/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	cd labextension && npm run lint

bench: $(VENV)/.bench browser  ## Print every benchmark's tables; BENCHMARKS=edit picks one
	for name in $(BENCHMARKS); do $(BIN)/python -m tests.benchmarks.$$name || exit; done

wheel: $(BIN)/uv  ## Build dist/*.whl, which installs without Node
	$(BIN)/uv build --wheel

test-install: $(VENV)/.dev  ## Install the last commit as a wheel and from its git URL, and run the tour
	$(BIN)/pytest tests/installation.py

test-oldest: $(VENV)/.dev browser  ## Run the tests on the oldest dependencies that pyproject.toml allows
	$(BIN)/uv venv --clear --python $(BIN)/python $(VENV)/oldest
	$(OLDEST) --resolution lowest-direct --requirements pyproject.toml --all-extras
	$(BIN)/uv pip freeze --python $(VENV)/oldest/bin/python > $(VENV)/oldest/floors.txt
	$(OLDEST) --group dev --editable . --constraints $(VENV)/oldest/floors.txt
	$(VENV)/oldest/bin/pytest --numprocesses 2

browser: $(VENV)/.dev
	command -v chromium || $(BIN)/playwright install --with-deps --only-shell chromium

$(BIN)/uv:
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet uv

labextension/node_modules/.package-lock.json: labextension/package-lock.json
	cd labextension && npm ci --no-audit --no-fund --prefer-offline

$(VENV)/.package: pyproject.toml labextension/node_modules/.package-lock.json $(FRONT_END) | $(BIN)/uv
	cd labextension && PATH="$(BIN):$$PATH" && $(INSTALL) jupyter-builder && npm run build:all
	$(INSTALL) --reinstall-package reactifact-nb --editable .
	touch $@

$(VENV)/.dev: $(VENV)/.package
	$(INSTALL) --requirements pyproject.toml --all-extras --group dev
	touch $@

$(VENV)/.bench: $(VENV)/.dev
	$(INSTALL) --group bench
	touch $@
