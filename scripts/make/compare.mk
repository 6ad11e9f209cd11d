# What the tests of `compare` need, and the check of its verdicts on real noise.
TEST_PACKAGES += python3 python3-jsonschema
TEST_ALL_PACKAGES += python3-scipy chromium fonts-dejavu-core cmark-gfm
BENCHMARK_PACKAGES += python3 time
LINT_PACKAGES += mypy
LINT_CHECKS += lint-python

.PHONY: calibrate lint-python
calibrate: ## Measure false verdicts and sensitivity on 30 boots; ARGS=--help lists the options
	+@$(call prepare,$(RUN_PACKAGES) python3,image $(BUILD)/tests/planted/guestbench.tar.gz)
	@/usr/bin/python3 scripts/peers/support/calibrate.py $(ARGS)

lint-python:
	@mypy --strict --no-error-summary --cache-dir $(LINT)/mypy $(filter-out tests/%,$(call code_files,-name '*.py')) tests/support/made-up-results.py
