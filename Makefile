# `make help` lists the targets. Those for single areas are in .make/.

# The committed module is byte for byte what this release of Go builds.
GO_RELEASE := go1.26.8
MODULE     := wasm/solconnect.wasm
TOOLS      := $(CURDIR)/.tools
BUILD_WASM := GOOS=wasip1 GOARCH=wasm go build -buildmode=c-shared -trimpath -buildvcs=false -ldflags='-s -w -buildid='

# $(call need,PROGRAM,PACKAGE) installs Debian's PACKAGE unless PROGRAM is on PATH.
need = command -v $(1) >/dev/null || .make/apt-install.sh $(2)

.PHONY: help demo build test race wasm check-wasm generate

help: ## List the targets
	@grep -hE '^[a-z][a-z0-9-]*:.*## ' $(MAKEFILE_LIST) | sed -E 's/:.*## /\t/' | sort | awk -F'\t' '{printf "%-20s %s\n", $$1, $$2}'

demo: build ## Publish through the wasm core to the development broker
	bin/solconnect demo

build: ## Build bin/solconnect
	go build -o bin/solconnect ./host/cmd/solconnect

test: wasm ## Run the tests that need only Go
	go test ./...

# With the detector inside wazero, each test process would spend half a minute compiling the module.
race: wasm ## Run the same tests under the race detector
	go test -race -gcflags='github.com/tetratelabs/wazero/...=-race=false' ./...

wasm: ## Rebuild the module from abi, core and wasm/guest
	$(BUILD_WASM) -o $(MODULE) ./wasm/guest

check-wasm: ## Fail unless the committed module is what the source builds
	@test "$$(go env GOVERSION)" = $(GO_RELEASE) || { echo "the comparison needs $(GO_RELEASE)"; exit 1; }
	@mkdir -p $(TOOLS)
	$(BUILD_WASM) -o $(TOOLS)/fresh.wasm ./wasm/guest
	git show HEAD:$(MODULE) | cmp - $(TOOLS)/fresh.wasm

generate: $(TOOLS)/msgp ## Regenerate the msgpack code in abi
	@.make/generate.sh $(TOOLS)/msgp abi

$(TOOLS)/msgp:
	GOBIN=$(TOOLS) go install github.com/tinylib/msgp@$$(go list -m -f '{{.Version}}' github.com/tinylib/msgp)

include $(wildcard .make/*.mk)
