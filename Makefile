export PATH := $(CURDIR)/.tools/bin:$(PATH)
PORT ?= 8080

.PHONY: run dist test lint unit e2e integration bench fuzz reproducible semver page-tools test-tools
.NOTPARALLEL:

run: page-tools
	@echo "idletally will be at http://127.0.0.1:$(PORT)/ once it is built."
	scripts/build-page serve --port $(PORT)

dist: page-tools
	scripts/build-page build

test: lint unit e2e

lint: page-tools test-tools
	cargo fmt --all --check
	cargo clippy --workspace --exclude idletally-app --all-targets -- -D warnings
	cargo clippy --package idletally-app --target wasm32-unknown-unknown -- -D warnings
	cd e2e && npx eslint --max-warnings 0 . && npx tsc
	e2e/node_modules/.bin/eslint --max-warnings 0 --config e2e/eslint.config.mjs app/boot.js

unit:
	cargo test --workspace --exclude idletally-app

e2e: dist test-tools
	cargo build --bin idletally
	cd e2e && npx playwright test

# Needs root; docs/reference/building.md says what it starts and checks.
integration:
	scripts/integration

# docs/performance.md lists the variables that choose cases and sizes.
bench: dist test-tools
	cargo build --release --bin idletally --examples
	cd e2e && npx playwright test --config bench

# docs/reference/building.md lists the targets.
fuzz:
	scripts/fuzz $(TARGETS)

reproducible: page-tools
	scripts/check-reproducible

semver:
	scripts/check-api

page-tools:
	@scripts/install-page-tools

test-tools:
	@scripts/install-test-tools
