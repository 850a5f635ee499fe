PYTHON ?= python3
BIN := .venv/bin
TABLE1 := $(foreach set,yale usps coil,$(foreach L,3 5 8,configs/$(set)_L$(L).yaml))

.PHONY: table1 hopkins hopkins-damaged test lint bench studies check-package

table1: .venv/installed
	$(BIN)/ssctv fetch
	$(BIN)/ssctv corrupt --spa 0.1 --spa 0.2 --spa 0.3
	$(BIN)/ssctv run $(TABLE1) --out results/table1

hopkins: .venv/installed
	$(BIN)/ssctv fetch hopkins155
	$(BIN)/ssctv run configs/hopkins155.yaml --out results/hopkins155

hopkins-damaged: .venv/installed
	$(BIN)/ssctv fetch hopkins155
	$(BIN)/ssctv run configs/hopkins155_missing.yaml configs/hopkins155_corrupted.yaml \
		--out results/hopkins155_damaged

test: .venv/installed-dev
	$(BIN)/pytest -n auto --maxprocesses 4

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# Unset, so that OpenBLAS picks the processor's own kernel.
bench: .venv/installed-dev
	$(BIN)/ssctv fetch yaleb usps coil20 hopkins155
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE $(BIN)/python scripts/bench.py $(PARTS)

studies: .venv/installed-dev
	$(BIN)/ssctv fetch
	$(BIN)/python scripts/studies.py $(PARTS)

# Installs the package as users do, in clean environments outside the checkout.
check-package: .venv/installed-dev
	$(BIN)/python scripts/check_package.py

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@ .venv/installed
