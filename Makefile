# Needs Python 3.11+, make and a JDK 17+. Each target installs what else it needs, in .venv and build.
PYTHON ?= python3
BIN := .venv/bin
JAR := jgraph/jvm/jgraph.jar
# Python compiles the few modules that are used as it imports them, and must keep the result.
unexport PYTHONDONTWRITEBYTECODE
INSTALL := $(BIN)/pip install --quiet --no-compile --editable
TRANSFORMERS := build/transformers
TEXT_ORACLES := tests/converters/test_huggingface_oracles.py
PRINT_PACKAGES := import sysconfig; print(sysconfig.get_path("purelib"))
GRADLE := scripts/gradle --no-daemon --console=plain

.PHONY: demo test test-python test-java test-slow test-all bench lint lint-python lint-jar format jar generated protos tools

demo: $(JAR)
	$(BIN)/jgraph demo

test: test-python test-java

test-python: .venv/.test $(JAR)
	$(BIN)/pytest -q -n auto --maxprocesses 4 --dist worksteal

test-java: $(JAR)
	$(GRADLE) :test :testInPython $(GRADLE_ARGS)

# Large models, Spark and other processes. CI runs these too.
test-slow: .venv/.test $(JAR)
	$(BIN)/pytest -q -m slow -n 2 --dist loadfile

# Also the tests marked `long`, which CI leaves out. With CI=1, a missing oracle is a failure.
test-all: GRADLE_ARGS = check
test-all: test test-slow $(TRANSFORMERS)/.installed
	$(BIN)/pytest -q -m long -n 2 --dist loadfile --ignore $(TEXT_ORACLES)
	CI=1 $(TRANSFORMERS)/bin/python -m pytest -q -m long $(TEXT_ORACLES)

# make bench CASES="FOLDER..." FLAGS="--threads 1 2". `benchmarks/speed.py --help` describes both.
bench: .venv/.bench $(JAR)
	$(BIN)/python benchmarks/speed.py $(CASES) $(FLAGS)

lint: lint-python lint-jar
	$(GRADLE) checkFormat

lint-python: .venv/.lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python scripts/generate.py --check

lint-jar: .venv/.base
	$(BIN)/python scripts/build_jar.py --strict

format: .venv/.lint
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format
	$(GRADLE) format

jar: $(JAR)

# The files that follow from the op registry.
generated: .venv/.base
	$(BIN)/python scripts/generate.py

# An old protoc, because its code runs on every protobuf that users may have beside TensorFlow.
protos: .venv/.base
	$(BIN)/pip install --quiet --upgrade --no-deps --target build/protoc grpcio-tools==1.62.3
	PYTHONPATH=build/protoc $(BIN)/python -m grpc_tools.protoc -Ijgraph/protos=protos --python_out=. --pyi_out=. protos/*.proto

$(JAR): $(shell find java/src/main java/src/generated java/*/src/main -type f) $(wildcard java/*/build.gradle) | .venv/.base
	$(BIN)/python scripts/build_jar.py

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.base: pyproject.toml | $(BIN)/pip
	$(INSTALL) .
	touch $@

.venv/.test .venv/.test-all .venv/.lint .venv/.bench: .venv/.%: pyproject.toml | $(BIN)/pip
	$(INSTALL) '.[$*]'
	touch .venv/.base $@

# transformers needs an older `tokenizers` than the other tests do. So it gets an environment that lies over .venv.
$(TRANSFORMERS)/.installed: .venv/.test-all
	$(PYTHON) -m venv $(@D)
	$(BIN)/python -c '$(PRINT_PACKAGES)' > "$$($(@D)/bin/python -c '$(PRINT_PACKAGES)')/base.pth"
	$(@D)/bin/pip install --quiet --no-compile --editable '.[torch]' sentence-transformers
	touch $@

# What `make lint` and `make test` need, in one go.
tools: | $(BIN)/pip
	$(INSTALL) '.[lint,test]'
	touch .venv/.base .venv/.lint .venv/.test
