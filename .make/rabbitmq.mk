RABBITMQ := $(TOOLS)/rabbitmq

.PHONY: rabbitmq

rabbitmq: $(RABBITMQ)/bin/rabbitmq-server ## Install RabbitMQ 4.2 from conda-forge into .tools

$(RABBITMQ)/bin/rabbitmq-server:
	.make/install-rabbitmq.sh $(RABBITMQ)
