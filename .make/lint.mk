LINTER := $(TOOLS)/golangci-lint

.PHONY: lint

lint: $(LINTER)/bin/golangci-lint js-lint ## Run golangci-lint, Biome and tsc
	$(LINTER)/bin/golangci-lint run ./...
	GOOS=wasip1 GOARCH=wasm $(LINTER)/bin/golangci-lint run ./wasm/guest
	go mod tidy -diff

$(LINTER)/bin/golangci-lint:
	.make/conda-install.sh '$(LINTER)' golangci-lint=2.12
