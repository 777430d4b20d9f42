SEEDS    ?= 100000
FUZZ     ?= .
FUZZTIME ?= 10s

.PHONY: simulate fuzz

simulate: ## Run the simulation of the core's machines for 100,000 seeds, or replay one with SEED=n
	go test -count=1 -timeout 0 -v -run '^TestSimulation$$' ./core/internal/simulation -args $(if $(SEED),-seed $(SEED),-seeds $(SEEDS))

fuzz: wasm ## Run every fuzz target for FUZZTIME (10s), or those whose path or name matches FUZZ
	@.make/fuzz.sh '$(FUZZ)' -fuzztime '$(FUZZTIME)' $(FUZZFLAGS)
