.PHONY: bench-tcp

bench-tcp: ## Compare the TCP pool with a fresh dial, and 10,000 waiters with 100
	go test -run '^$$' -bench . -benchtime 1x ./host/tcppool
