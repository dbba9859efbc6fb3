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

.PHONY: demo test lint format notebooks docs bench gpu clean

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
	PATH="$(abspath $(BIN)):$$PATH" jupyter execute $(or $(ARGS),--inplace) notebooks/*.ipynb

docs: $(VENV)/has-docs
	$(BIN)/mkdocs build --strict $(ARGS)

# Settings that pin OpenBLAS to an older processor would slow the peers.
bench: $(VENV)/has-bench
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE $(BIN)/python -m benchmarks $(ARGS)

# This installs nothing: it takes the JAX and the peers that $(PYTHON) has.
gpu:
	$(PYTHON) -m benchmarks.device $(ARGS)

clean:
	rm -rf $(VENV) build site

$(VENV)/has-pip:
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --upgrade pip
	@touch $@

# The install is editable, so only a change to the kernels or the metadata repeats it.
$(VENV)/has-jfft: pyproject.toml $(KERNEL_SOURCES) | $(VENV)/has-pip
	@echo "Installing jfft and compiling its kernels, which takes a minute or two"
	$(BIN)/python -m pip install --quiet $(PACKAGE) $(PIP_ARGS)
	@touch $@

.PRECIOUS: $(VENV)/has-%
$(VENV)/has-%: pyproject.toml | $(VENV)/has-jfft
	$(BIN)/python -m pip install --quiet --group $* $(PIP_ARGS)
	@touch $@
