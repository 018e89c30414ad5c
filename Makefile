PYTHON ?= python3
SAVE ?= wars.db
# Two of the benchmarks' peers need Python 3.12. ARGS goes to `python -m benchmarks`.
BENCH_PYTHON ?= python3.12

# Only a PostgreSQL SAVE needs the driver, so it gets an environment of its own.
EXTRA := $(if $(findstring ://,$(SAVE)),$(findstring postgres,$(SAVE)))
DEMO := .venv-demo$(if $(EXTRA),-$(EXTRA))
ENTITYDB := $(DEMO)/bin/entitydb

.PHONY: demo test lint bench

demo: $(DEMO)/installed
	$(ENTITYDB) run monster_wars '$(SAVE)' --ticks 500
	@printf '\nWho won?\n'
	$(ENTITYDB) sql '$(SAVE)' "SELECT * FROM outcome"
	@printf '\nWhen did the computer change its mind, and how was its castle then? Ask the history:\n'
	$(ENTITYDB) sql '$(SAVE)' "SELECT tick, state, cur_hp \
	  FROM switch JOIN health_history USING (tick, game_object_id) ORDER BY tick"
	@printf '\nIts castle, as it was at tick 300:\n'
	$(ENTITYDB) show '$(SAVE)' 2 --at 300
	@printf '\nRun make demo again to resume the save.\n'

test: .venv/installed
	.venv/bin/pytest -n auto

lint: .venv/installed
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy

bench: .venv-bench/installed
	@.venv-bench/bin/python -m benchmarks $(ARGS)

$(DEMO)/installed: pyproject.toml
	$(PYTHON) -m venv $(DEMO)
	$(DEMO)/bin/pip install --quiet --disable-pip-version-check --editable '.$(if $(EXTRA),[$(EXTRA)])'
	@touch $@

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	@touch $@

.venv-bench/installed: pyproject.toml
	@$(BENCH_PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 12))' || \
	  { echo 'The peers need Python 3.12 or later: make bench BENCH_PYTHON=/path/to/python' >&2; exit 1; }
	$(BENCH_PYTHON) -m venv .venv-bench
	.venv-bench/bin/pip install --quiet --disable-pip-version-check --editable '.[postgres,parquet,peers]'
	@touch $@
