PYTHON ?= python3
SAVE ?= tanks.db

# Only a PostgreSQL SAVE needs the driver, so it gets an environment of its own.
EXTRA := $(if $(findstring ://,$(SAVE)),$(findstring postgres,$(SAVE)))
DEMO := .venv-demo$(if $(EXTRA),-$(EXTRA))
ENTITYDB := $(DEMO)/bin/entitydb

.PHONY: demo test lint

demo: $(DEMO)/installed
	$(ENTITYDB) run tanks '$(SAVE)' --ticks 100
	@printf '\nHow often has each tank fired? Ask the history:\n'
	$(ENTITYDB) sql '$(SAVE)' "SELECT game_object_id AS tank, count(*) AS shots, max(tick) AS last_shot \
	  FROM turret_history WHERE countdown = reload_time AND tick > 0 GROUP BY tank ORDER BY tank"
	@printf '\nThe first tank, as it was at tick 50:\n'
	$(ENTITYDB) show '$(SAVE)' 1 --at 50
	@printf '\nRun make demo again to resume the game.\n'

test: .venv/installed
	.venv/bin/pytest -n 2

lint: .venv/installed
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy

$(DEMO)/installed: pyproject.toml
	$(PYTHON) -m venv $(DEMO)
	$(DEMO)/bin/pip install --quiet --disable-pip-version-check --editable '.$(if $(EXTRA),[$(EXTRA)])'
	@touch $@

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	@touch $@
