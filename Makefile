# `make demo` and `make test` do all of their own set-up, in .venv.
PYTHON ?= python3
BIN := .venv/bin
# pip would compile on one core, and the libraries' own tests too. A few files are for newer Pythons.
COMPILE := $(BIN)/python -W ignore -m compileall -qq -j0 -x '/tests?/' .venv/lib || true

.PHONY: demo test lint bench snippet clean

demo: .venv/installed
	@$(BIN)/dwellctl demo

# Tests start hundreds of processes, which may not be allowed to keep their own bytecode.
test: .venv/installed-dev .venv/test-programs
	$(BIN)/python -m compileall -q $(dir $(wildcard */__init__.py))
	$(BIN)/pytest --timeout=300 --numprocesses=3 --dist=loadfile --no-loadscope-reorder $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/pyright --threads

bench: .venv/installed-dev .venv/test-programs .venv/quix
	$(BIN)/python -m bench $(ARGS)

# Needs Node.js. The last line lets a test notice when the source has moved on.
snippet:
	npx --yes terser@5 collector/dwell.js --compress passes=2 --mangle -o collector/dwell.min.js
	$(PYTHON) -c "import hashlib; digest = hashlib.sha256(open('collector/dwell.js', 'rb').read()); \
		print('\n//' + digest.hexdigest()[:8])" >> collector/dwell.min.js

clean:
	rm -rf .venv build dist *.egg-info

.venv/created:
	PYTHON="$(PYTHON)" sh scripts/create-venv.sh .venv
	touch $@

.venv/installed: .venv/created pyproject.toml
	$(BIN)/python -m pip install --quiet --no-compile --editable .
	$(COMPILE)
	touch $@

.venv/installed-dev: .venv/created pyproject.toml
	$(BIN)/python -m pip install --quiet --no-compile --editable '.[dev]'
	$(COMPILE)
	touch $@ .venv/installed

# Apart from the rest, since it needs older releases of libraries that dwell's tests use.
.venv/quix: | .venv/created
	$(BIN)/python -m pip install --quiet --target $@ 'quixstreams[postgresql]==3.28.*'

.venv/test-programs: | .venv/installed-dev
	sh scripts/install-test-programs.sh $(BIN)
	touch $@
