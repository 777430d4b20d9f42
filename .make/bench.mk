.PHONY: bench bench-amqp

bench: bench-amqp bench-rest bench-tcp bench-command ## Run every benchmark (Linux; about 15 minutes)

# BENCH narrows the run, as in BENCH=Send/devbroker/direct.
bench-amqp: wasm rabbitmq ## Compare Send and Listen with go-amqp and Proton C, on two brokers
	@test -e /usr/include/proton/proactor.h || { $(call need,false-until-installed,libqpid-proton11-dev); }
	go test -tags peers -timeout 0 -run '^$$' -bench '$(or $(BENCH),.)' -benchtime 1x ./host/internal/benchmarks
