BIN := .venv/bin

.PHONY: demo test lint guest bench setup-demo setup-test
.NOTPARALLEL:

# One drive must pass and the other must fail. mktemp keeps two demos in one second apart.
demo: setup-demo
	@mkdir -p runs
	@out=$$(mktemp -d "runs/demo-$$(date +%Y%m%d-%H%M%S)-XXX") && \
	gate() { \
		set -- "$$2" run consistency --drive "sim:$$1" --out "$$out/$$1"; \
		expected=$$1; shift; \
		printf '\n$$ ssdgate %s\n' "$$*"; \
		$(BIN)/ssdgate "$$@"; status=$$?; \
		[ $$status = $$expected ] || { echo "demo: exit $$status, expected $$expected" >&2; return 1; }; \
	} && \
	gate steady 0 && gate lazy-gc 1 && \
	{ [ -f "$$out/lazy-gc/result.json" ] || { echo "demo: sim:lazy-gc left no record" >&2; false; }; } && \
	printf '\nAs expected, sim:steady passed and sim:lazy-gc failed. Records: %s/\n' "$$out" && \
	{ [ -f "$$out/lazy-gc/report.html" ] || { echo "demo: sim:lazy-gc left no report" >&2; false; }; } && \
	printf 'Open the report in a browser: %s/lazy-gc/report.html\n' "$$out"

# Tests that time stalls in the guest need the machine to themselves. A shared one can still freeze for
# half a second, which ssdgate rightly calls inconclusive, so those that fail get one more run.
test: lint
	$(BIN)/pytest -m "timing and not sweep" || \
		{ [ $$? = 1 ] && $(BIN)/pytest -m "timing and not sweep" --last-failed; }
	$(BIN)/pytest -m "not timing and not sweep" -n 2 --dist worksteal

lint: setup-test
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# make guest ARGS='run consistency --drive GUESTNVME --allow-erase GUESTNVME'
guest: setup-test
	$(BIN)/python -m ci.guest $(ARGS)

bench: setup-test
	$(BIN)/python -m ci.bench
	$(BIN)/pytest -m sweep

setup-demo setup-test: setup-%:
	@ci/setup.sh $*
