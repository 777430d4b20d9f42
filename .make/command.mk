.PHONY: test-install bench-command

test-install: ## Install the command from a clone of HEAD, run its demo, and import host from another module
	sh .make/test-install.sh

bench-command: ## Check the command's warm start and its memory on long input (Linux)
	go test ./host/cmd/solconnect -run '^$$' -bench . -benchtime 3x
