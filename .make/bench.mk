.PHONY: bench bench-amqp proton

bench: bench-amqp bench-rest bench-tcp bench-command ## Run every benchmark (Linux)

# BENCH=Send/devbroker/direct narrows the run, and CHART=docs/performance.svg redraws the chart.
bench-amqp: wasm rabbitmq proton ## Compare Send and Listen with go-amqp and Proton C, on two brokers
	go test -tags peers -timeout 0 -run '^$$' -bench '$(or $(BENCH),.)' -benchtime 1x ./host/internal/benchmarks $(if $(CHART),-chart '$(abspath $(CHART))')

proton:
	@test -e /usr/include/proton/proactor.h || .make/apt-install.sh libqpid-proton11-dev
