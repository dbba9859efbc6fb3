# Every target but `gpu` sets up what it needs in a local virtual environment.
PYTHON ?= python3
VENV := .venv
# Further arguments for pip, such as pinned versions, and for pytest or the benchmarks.
PIP_ARGS :=
ARGS :=
# What to install as jfft: this checkout, or a wheel that was built from it.
PACKAGE := --editable .

BIN := $(VENV)/bin
KERNEL_SOURCES := jfft/_kernels/CMakeLists.txt $(shell find jfft/_kernels/src -type f)

# XLA's GPU compiler needs its own version of JAX, Linux, and Python 3.12 or later.
H100_VENV := $(VENV)-h100
H100_PYTHON ?= $(shell \
  for python in $(PYTHON) python3.12 python3.13 python3.14 ~/.pyenv/versions/3.*/bin/python; do \
    $$python -c 'import sys; assert sys.version_info >= (3, 12) and sys.platform == "linux"' \
      2>/dev/null && echo $$python && break; \
  done)

.PHONY: demo test lint format notebooks docs pages bench gpu gpu-counts clean

demo: $(VENV)/has-demo
	$(BIN)/python -m jfft.demo $(ARGS)

test: $(VENV)/has-test
	$(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 $(ARGS)

lint: $(VENV)/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	@$(BIN)/clang-format --dry-run --Werror $(filter %.h %.cc,$(KERNEL_SOURCES))

format: $(VENV)/has-lint
	$(BIN)/ruff format .
	@$(BIN)/clang-format -i $(filter %.h %.cc,$(KERNEL_SOURCES))

# Runs every notebook, and saves its outputs in place.
notebooks: $(VENV)/has-notebooks
	ls notebooks/*.ipynb | \
	  PATH="$(abspath $(BIN)):$$PATH" xargs -n 1 -P 2 jupyter execute $(or $(ARGS),--inplace)

docs: $(VENV)/has-docs
	$(BIN)/mkdocs build --strict $(ARGS)

# Rewrites the generated tables and pictures of the manual.
pages: $(VENV)/has-test
	$(BIN)/python -m docs.tools.pages
	$(BIN)/python -m docs.tools.chart
	$(BIN)/python -m docs.tools.picture

# Settings that pin OpenBLAS to an older processor would slow the peers.
bench: $(VENV)/has-bench
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE $(BIN)/python -m benchmarks $(ARGS)

# This installs nothing: it takes the JAX and the peers that $(PYTHON) has.
gpu:
	$(PYTHON) -m benchmarks.device $(ARGS)

# The table of `make bench` that counts what an H100 would run. It needs no GPU and no kernels.
gpu-counts:
	@if [ -z "$(H100_PYTHON)" ]; then \
	  echo "gpu-counts is skipped: XLA's GPU compiler needs Linux, and Python 3.12 or later."; \
	else \
	  $(MAKE) --silent $(H100_VENV)/has-compiler && \
	  JAX_PLATFORMS=cpu $(H100_VENV)/bin/python -m benchmarks.gpu_counts; \
	fi

clean:
	rm -rf $(VENV) $(H100_VENV) build site

$(H100_VENV)/has-compiler: pyproject.toml
	$(H100_PYTHON) -m venv $(H100_VENV)
	$(H100_VENV)/bin/python -m pip install --quiet --upgrade pip
	$(H100_VENV)/bin/python -m pip install --quiet --group h100
	@touch $@

$(VENV)/has-pip:
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --upgrade pip
	@touch $@

# The install is editable, so only a change to the kernels or the metadata repeats it.
$(VENV)/has-jfft: pyproject.toml $(KERNEL_SOURCES) | $(VENV)/has-pip
	@echo "Installing jfft and compiling its kernels, which takes a few minutes"
	$(BIN)/python -m pip install --quiet $(PACKAGE) $(PIP_ARGS)
	@touch $@

.PRECIOUS: $(VENV)/has-%
$(VENV)/has-%: pyproject.toml | $(VENV)/has-jfft
	$(BIN)/python -m pip install --quiet --group $* $(PIP_ARGS)
	@touch $@
