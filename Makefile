PYTHON ?= python3
BIN := .venv/bin
READY := .venv/installed

HADOOP := build/hadoop
HADOOP_2 := build/hadoop-2
SEAWEEDFS := build/seaweedfs
WITH_HADOOP := HADOOP_HOME="$(CURDIR)/$(HADOOP)" PATH="$(CURDIR)/$(HADOOP)/bin:$$PATH"

.PHONY: hadoop test-hadoop seaweedfs test-stores demo test lint bench bench-headlines bench-s3 setup clean

demo: $(READY)
	rm -rf build/demo
	bin/streamkit streaming -files jobs/wordcount/mapper.py,jobs/wordcount/reducer.py \
		-input fixtures/wordcount/input -output build/demo -mapper mapper.py -combiner reducer.py -reducer reducer.py
	sort -k2,2nr build/demo/part-00000 | head -5

test: lint
	$(BIN)/pytest -q -n auto --dist loadgroup --ignore tests/live --ignore tests/stores

hadoop: $(HADOOP)/bin/hadoop

$(HADOOP)/bin/hadoop: $(wildcard tests/live/hadoop/*)
	tests/live/hadoop/install $(HADOOP) 3

$(HADOOP_2)/bin/hadoop: $(wildcard tests/live/hadoop/*)
	tests/live/hadoop/install $(HADOOP_2) 2

test-hadoop: $(READY) hadoop $(HADOOP_2)/bin/hadoop
	$(WITH_HADOOP) $(BIN)/pytest -q -rs -n 2 --dist loadgroup tests/live

seaweedfs: $(SEAWEEDFS)/bin/weed

$(SEAWEEDFS)/bin/weed:
	micromamba create -q -y -p "$(CURDIR)/$(SEAWEEDFS)" -c conda-forge seaweedfs=4.18

test-stores: $(READY) seaweedfs
	$(BIN)/python tests/stores/sandbox.py $(BIN)/pytest -q tests/stores

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: $(READY)
	$(BIN)/pip install -q -e '.[bench]'
	$(WITH_HADOOP) $(BIN)/python -m benchmarks $(ONLY)

bench-headlines: $(READY)
	PATIENCE=5 $(MAKE) bench ONLY=--headlines

bench-s3: $(READY) seaweedfs
	$(BIN)/python tests/stores/sandbox.py --s3 $(BIN)/python -m benchmarks S3

setup: $(READY)

$(READY): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -e '.[dev]'
	touch $@

clean:
	rm -rf .venv build .mypy_cache .pytest_cache .ruff_cache .hypothesis
