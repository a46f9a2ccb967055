# Every target installs what it needs inside this folder, uv included.
PYTHON ?= python3
UV := .uv/bin/uv
BIN := .venv/bin
SYNAPSE := .synapse/installed
# Only `make test-real` needs this extra, which takes 400 MB.
WITHOUT := --no-extra voice

# `$(value ...)` and the environment keep the task's text away from make and the shell.
export FIRST_TASK := $(value TASK)
unexport TASK

.PHONY: run test test-real lint docs install

run: install
	@$(BIN)/python scripts/first_task.py

test: install $(SYNAPSE)
	$(BIN)/pytest -n auto

test-real: WITHOUT :=
test-real: install
	$(BIN)/pytest -m real_model

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: install
	$(BIN)/python scripts/settings_reference.py

install: $(UV)
	@$(UV) sync --quiet --frozen --all-extras $(WITHOUT) --python $(PYTHON)

$(UV):
	$(PYTHON) -m venv .uv
	.uv/bin/pip install --quiet uv

# A real Matrix homeserver for the tests, kept apart so that its packages cannot stand in for Roost's.
$(SYNAPSE): tests/support/synapse.txt | $(UV)
	$(UV) venv --quiet --clear --python $(PYTHON) .synapse
	$(UV) pip sync --quiet --python .synapse $<
	touch $@
