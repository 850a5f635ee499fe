PYTHON ?= python3
BIN := .venv/bin

IMAGE_SETS := yaleb usps coil20 orl umist pie ar ar-sunglasses ar-scarf mnist fashion
HELD_OUT := yalea jaffe georgia-tech alphadigits
LEADERBOARD := leaderboard leaderboard_summary leaderboard_small
# Some machines hold OpenBLAS to an old kernel. Long and timed runs use the processor's own.
NATIVE := env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE
STUDIES := auto-study repair-study damage-study motion-study video-study

.PHONY: table1 leaderboard held-out unions clouds whole-sets hopkins hopkins-damaged kt3dmoseg
.PHONY: test lint bench studies $(STUDIES) tiles-study check-package

table1: .venv/installed
	$(BIN)/ssctv fetch
	$(BIN)/ssctv corrupt --spa 0.1 --spa 0.2 --spa 0.3
	$(NATIVE) $(BIN)/ssctv run table1 --out results/table1

leaderboard: .venv/installed
	$(BIN)/ssctv fetch $(IMAGE_SETS)
	$(NATIVE) $(BIN)/ssctv run $(LEADERBOARD) leaderboard_unmarked --out results/leaderboard

held-out: .venv/installed
	$(BIN)/ssctv fetch $(HELD_OUT)
	$(NATIVE) $(BIN)/ssctv run $(LEADERBOARD) $(HELD_OUT:%=--dataset %) --out results/held_out

unions: .venv/installed
	$(NATIVE) $(BIN)/ssctv run union_dim union_angle union_points union_noise --out results/unions

clouds: .venv/installed-dev
	$(NATIVE) $(BIN)/python scripts/clouds_study.py $(PARTS)

whole-sets: .venv/installed
	$(BIN)/ssctv fetch $(IMAGE_SETS)
	$(NATIVE) $(BIN)/ssctv run whole_sets --out results/whole_sets

kt3dmoseg: .venv/installed
	$(BIN)/ssctv fetch kt3dmoseg
	$(BIN)/ssctv run kt3dmoseg --out results/kt3dmoseg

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

bench studies: %: .venv/installed-dev
	$(BIN)/ssctv fetch $(IMAGE_SETS)
	$(NATIVE) $(BIN)/python scripts/$*.py $(PARTS)

$(STUDIES): %-study: .venv/installed-dev
	$(BIN)/ssctv fetch $(IMAGE_SETS) hopkins155 kt3dmoseg
	$(NATIVE) $(BIN)/python scripts/$*_study.py $(PARTS)

tiles-study: .venv/installed-dev
	$(NATIVE) $(BIN)/python scripts/tiles_study.py $(PARTS)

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
