# Each target first creates .venv, with all extras, if it is missing or pyproject.toml has changed.
PYTHON_VERSION := $(shell cat .python-version)
PYTHON ?= $(shell for python in python$(PYTHON_VERSION) python3 "$$(uv python find $(PYTHON_VERSION) 2>/dev/null)"; do \
  "$$python" -V 2>/dev/null | grep -qF " $(PYTHON_VERSION)." && echo "$$python" && break; done)
VENV := $(CURDIR)/.venv

# Jupyter must start this environment's kernel, even if the user has one of the same name.
export PATH := $(VENV)/bin:$(PATH)
export JUPYTER_PATH := $(VENV)/share/jupyter

# Without cached bytecode, every process would compile torch afresh.
unexport PYTHONDONTWRITEBYTECODE

PAPER := $(wildcard nbs/paper/table*.ipynb nbs/paper/figure*.ipynb nbs/paper/deviations.ipynb nbs/results/*.ipynb)

.PHONY: demo test test-gpu lab export site figures reproduce

demo: .venv/installed  ## Cluster scikit-learn's digits
	@mkdir -p out
	.venv/bin/papermill nbs/cluster.ipynb out/demo.ipynb -k python3 -p data digits -p out out/demo
	@echo "The report is $(CURDIR)/out/demo/report.html"

test: .venv/installed  ## Run every notebook, or those whose path has one of the words: make test ONLY="lint io/"
	.venv/bin/python scripts/run_tests.py $(ONLY)

test-gpu: .venv/installed  ## Compare CUDA with the CPU, and record the times
	.venv/bin/python scripts/check_gpu.py $(ARGS)

lab: .venv/installed  ## Open the notebooks in JupyterLab
	.venv/bin/jupyter lab --ServerApp.root_dir="$(CURDIR)" --LabApp.default_url=/lab/tree/nbs/index.ipynb

figures: .venv/installed  ## Draw figures/ from the committed records
	@mkdir -p out
	for notebook in $(PAPER); do \
	  .venv/bin/papermill $$notebook out/$$(basename $$notebook) -k python3 $(ARGS) || exit 1; \
	done
	$(if $(ARGS),,.venv/bin/python scripts/update_figures.py)

reproduce:  ## Compute every record afresh in out/records, resumably, and draw figures/ from them
	$(MAKE) figures ARGS="-p compute True $(ARGS)"

export: .venv/installed  ## Write masdsc/ from the notebooks
	.venv/bin/nbdev-export

site: .venv/installed  ## Build the documentation site in _docs/
	@command -v quarto >/dev/null || { echo "make site needs quarto on PATH (conda-forge has it)."; exit 1; }
	.venv/bin/nbdev-docs
	@echo "The site is $(CURDIR)/_docs/index.html"

.venv/installed: pyproject.toml .python-version
	@.venv/bin/python -V 2>/dev/null | grep -qF " $(PYTHON_VERSION)." || { \
	  test -n "$(PYTHON)" || { echo "Python $(PYTHON_VERSION) was not found: install it with 'uv python install $(PYTHON_VERSION)' or 'pyenv install $(PYTHON_VERSION)', or from python.org."; exit 1; }; \
	  "$(PYTHON)" -m venv --clear .venv; }
	.venv/bin/python -m pip install --quiet --no-compile --editable ".[all]"
	@touch $@
