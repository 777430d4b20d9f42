.PHONY: module-size check-generate

module-size: wasm ## List what takes the space in the module
	@mkdir -p $(TOOLS)
	@GOOS=wasip1 GOARCH=wasm go build -buildmode=c-shared -trimpath -o $(TOOLS)/named.wasm ./wasm/guest
	@GOOS=wasip1 GOARCH=wasm go list -deps ./wasm/guest | go run ./wasm/internal/modulesize $(TOOLS)/named.wasm
	@echo "| **the module** | $$(($$(wc -c <$(MODULE)) / 1000)) | $$(($$(gzip -9 <$(MODULE) | wc -c) / 1000)) |"

check-generate: $(TOOLS)/msgp ## Fail unless the msgpack code in abi is what its types generate
	@rm -rf $(TOOLS)/generated && mkdir -p $(TOOLS)/generated/fresh $(TOOLS)/generated/found
	@.make/generate.sh $(TOOLS)/msgp $(TOOLS)/generated/fresh
	@cp abi/*_gen.go $(TOOLS)/generated/found
	@cd $(TOOLS)/generated && diff -rq found fresh || { echo "the generated code is stale: run make generate"; exit 1; }
