.PHONY: test-curl

test-curl: ## Check the REST service and the REST consumer with curl
	@$(call need,curl,curl)
	go test -count=1 -tags peers -run Curl ./host/internal/rest
