# Each target sets up what it needs in $(VENV). uv finds the Python of .python-version, or downloads it.
VENV ?= .venv
PYTHON_VERSION := $(shell cat .python-version)
BIN := $(VENV)/bin
UV := $(or $(shell uv --version >/dev/null 2>&1 && command -v uv),.venv-uv/bin/uv)
INSTALL := $(UV) pip install --python $(BIN)/python
# Empty if $(VENV) is there and has the right Python.
NEW_VENV := $(if $(realpath $(BIN)/python$(PYTHON_VERSION)),,new-venv)
# Trust the system's certificates, as behind a company's proxy.
export UV_SYSTEM_CERTS ?= true

.PHONY: run test lint venv new-venv uv clean

# Train on the built-in sample into saved/, and score the model.
run: $(VENV)/.installed
	$(BIN)/python train.py
	$(BIN)/python evaluate.py --model saved/

# Some of the tests only: make test ARGS=tests/data
test: $(VENV)/.installed-test
	$(BIN)/python -m pytest $(ARGS)

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy

# An environment with pip alone. For the addons stack: make venv VENV=.venv-addons PYTHON_VERSION=3.11
venv: $(NEW_VENV)
	@echo "To use it: source $(BIN)/activate"

# Prints the path of uv, for .ci/run.
uv: | $(UV)
	@echo "$(abspath $(UV))"

# Trained models stay.
clean:
	rm -rf .venv .venv-uv dist .hypothesis .mypy_cache .pytest_cache .ruff_cache
	rm -rf $(foreach project,. light addons,$(project)/build $(project)/chaintag.egg-info)

# From another folder, since pyenv's python3 fails here if pyenv lacks the version in .python-version.
.venv-uv/bin/uv:
	cd / && python3 -m venv "$(CURDIR)/.venv-uv"
	.venv-uv/bin/python -m pip install --quiet --disable-pip-version-check uv

new-venv: | $(UV)
	$(UV) venv --no-project --clear --seed --python $(PYTHON_VERSION) $(VENV)

$(VENV)/.installed: setup.py $(NEW_VENV) | $(UV)
	$(INSTALL) --editable .
	@touch $@

# The extra `dev` includes `test`.
$(VENV)/.installed-%: setup.py $(NEW_VENV) | $(UV)
	$(INSTALL) --editable ".[$*]"
	@touch $@ $(VENV)/.installed $(VENV)/.installed-test
