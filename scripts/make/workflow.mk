# Checks the GitHub Actions workflow. Debian has no actionlint, so it comes from conda-forge.
ACTIONLINT_VERSION := 1.7.12
ACTIONLINT_HOME := $(BUILD)/tools/actionlint-$(ACTIONLINT_VERSION)
LINT_CHECKS += lint-workflow

$(ACTIONLINT_HOME)/bin/actionlint:
	@micromamba create --quiet --yes --prefix "$$(realpath -m $(ACTIONLINT_HOME))" \
		--override-channels --channel conda-forge actionlint=$(ACTIONLINT_VERSION) >/dev/null

.PHONY: lint-workflow
ifneq ($(shell command -v micromamba),)
lint-workflow: $(ACTIONLINT_HOME)/bin/actionlint
	@$< .github/workflows/*.yml
else
lint-workflow:
	@echo "Skipping actionlint: there is no micromamba to install it with"
endif
