.PHONY: test-curl bench-rest

test-curl: ## Check the REST service and the REST consumer with curl
	@$(call need,curl,curl)
	go test -count=1 -tags peers -run Curl ./host/internal/rest

bench-rest: wasm ## Compare Send over REST with a bare net/http loop
	go test -run '^$$' -bench RESTSend -benchtime 1x ./host/internal/rest
