PYTHON ?= python$(shell cat .python-version)
BENCH ?= all
BIN := .venv/bin
INSTALL := PYTHON="$(PYTHON)" bash scripts/setup.sh .venv

# Stamp files for the parts of .venv, so that each target installs only what it needs.
RUNTIME := .venv/.runtime
DEV_TOOLS := .venv/.dev-tools
GENSIM := .venv/.gensim

.PHONY: install demo test test-all test-real test-rest jars lint docs bench zip lock

# Only `search` and `kos` need gensim, so a missing compiler does not fail this target.
install: $(DEV_TOOLS)
	@$(MAKE) --no-print-directory $(GENSIM) || echo "gensim is not installed. All commands but 'search' and 'kos' work." >&2

$(RUNTIME): .python-version constraints.txt setup.cfg scripts/setup.sh
	@echo "Installing sciatlas into .venv. The first time takes a few minutes." >&2
	@$(INSTALL) --editable .
	@touch $@

$(DEV_TOOLS): $(RUNTIME)
	@echo "Installing the development tools." >&2
	@$(INSTALL) --editable '.[dev]'
	@touch $@

$(GENSIM): $(DEV_TOOLS) scripts/build_gensim.sh
	@echo "Compiling gensim." >&2
	@bash scripts/build_gensim.sh $(BIN)/python
	@$(INSTALL) dist/gensim-*.whl
	@touch $@

demo: $(RUNTIME)
	@$(BIN)/python scripts/demo_data.py out/demo/data
	@$(BIN)/sciatlas run conf/demo.yaml
	@$(BIN)/sciatlas map conf/demo.yaml

test: $(GENSIM)
	$(BIN)/pytest -m "not slow"

test-all: $(GENSIM)
	$(BIN)/pytest

# The slow tests except the longest, in two parts for `make -j2`. One process keeps little more than one core busy.
test-real: $(GENSIM) jars
	$(BIN)/pytest tests/real -m "not longest" --durations=10

test-rest: $(GENSIM) jars
	$(BIN)/pytest --ignore=tests/real -m "slow and not longest" --durations=10

# Fetched once, since two Mavens must not write to one repository at a time.
jars: $(RUNTIME)
	@$(BIN)/python -c 'from sciatlas.session import spark_session; spark_session({})'

lint: $(DEV_TOOLS)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# OpenBLAS must choose its own kernels, or the baselines would not run at their best.
bench: $(GENSIM)
	@$(INSTALL) --editable '.[bench]'
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE $(BIN)/python -m benchmarks $(BENCH)

# For spark-submit --py-files, where the package is not installed.
zip:
	@mkdir -p dist
	cd lib && $(PYTHON) -m zipfile --create ../dist/sciatlas.zip sciatlas

docs: $(RUNTIME)
	$(BIN)/python scripts/reference_docs.py

# Locks the latest versions that setup.cfg allows. uv has its own environment, so a broken .venv does not block this.
lock:
	$(PYTHON) -m venv --clear out/uv
	out/uv/bin/python -m pip install --quiet uv
	out/uv/bin/uv pip compile --quiet --python out/uv/bin/python --universal --upgrade --all-extras --group build \
		--no-annotate --custom-compile-command "make lock" --output-file constraints.txt setup.cfg
