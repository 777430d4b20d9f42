.PHONY: test-install

test-install: ## Install the command from a clone of HEAD, run its demo, and import host from another module
	sh .make/test-install.sh
