BIN := .venv/bin

.PHONY: demo quick test test-all lint guest bench setup-demo setup-dev setup-test setup-current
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
ALONE = $(BIN)/pytest tests/guest -m "timing and $(1)"
TOGETHER = $(BIN)/pytest -m "$(1)" -n 2 --dist worksteal
define TESTS
retried=; \
{ $(ALONE) || { [ $$? = 1 ] && \
	retried=$$($(ALONE) --last-failed --collect-only --verbosity=-1 | grep '^tests/.*::') && $(ALONE) --last-failed; }; } && \
$(call TOGETHER,not (guest and timing) and $(1)); status=$$?; \
echo "Timing tests retried: $$(printf %s "$$retried" | grep -c ::)"; \
[ -z "$$retried" ] || printf '%s\n' "$$retried"; exit $$status
endef

WHOLE_RUNS := ci lots released test_manual.py
quick:
	@ci/setup.sh quick $(MAKE) --no-print-directory lint
	$(call TOGETHER,not guest and not sweep) $(addprefix --ignore=tests/,$(WHOLE_RUNS))

test:
	@ci/setup.sh test $(MAKE) --no-print-directory lint
	@$(call TESTS,not sweep)

# The sweeps on the simulator take the time that the guest's tests leave. sh would have them ignore Ctrl-C.
test-all: setup-current
	@log=$$(mktemp); env --default-signal=INT,QUIT nice -n 19 $(call TOGETHER,sweep and not guest) -p no:cacheprovider >$$log 2>&1 & \
	($(call TESTS,guest and sweep)); guest=$$?; \
	wait $$!; others=$$?; cat $$log; rm $$log; [ $$guest$$others = 00 ]

lint: setup-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# make guest ARGS='run consistency --drive GUESTNVME --allow-erase GUESTNVME'
# With SSDGATE_GUEST=current it boots Debian 13.
guest: $(if $(filter current,$(SSDGATE_GUEST)),setup-current,setup-test)
	$(BIN)/python -m ci.guest $(ARGS)

bench: setup-test
	$(BIN)/python -m ci.bench

setup-demo setup-dev setup-test setup-current: setup-%:
	@ci/setup.sh $*
