.PHONY: cross

cross: ## Build and vet everything for macOS and Windows, with cgo off
	@for target in darwin/arm64 windows/amd64; do \
		echo "$$target"; \
		export CGO_ENABLED=0 GOOS=$${target%/*} GOARCH=$${target#*/}; \
		go build ./... && go vet ./... || exit 1; \
	done
