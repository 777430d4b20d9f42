package message

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/solconnect/solconnect/abi"
	"github.com/solconnect/solconnect/core/internal/topic"
)

const (
	maxBatchSize   = 1000
	maxConcurrency = 1000
	// maxTopics is how many receiving links Solace allows a client by default.
	maxTopics     = 1000
	defaultWindow = 255
)

// PlanReceive is the operation that says which links a Get or a Listen needs.
func PlanReceive(in *abi.PlanReceiveRequest) (abi.ReceivePlan, error) {
	if refusal := checkReceive(in); refusal != nil {
		return abi.ReceivePlan{}, refusal
	}
	plan := abi.ReceivePlan{BatchSize: max(in.BatchSize, 1), Concurrency: max(in.Concurrency, 1)}
	plan.Credit = max(plan.BatchSize*plan.Concurrency, cmp.Or(in.Window, defaultWindow))
	prefixes, selector := prefixesOf(in.Mapping), strings.TrimSpace(in.Selector)

	if in.Queue != "" {
		d, refusal := queueSource(in.Queue, prefixes)
		if refusal != nil {
			return abi.ReceivePlan{}, refusal
		}
		plan.Sources = []abi.Source{{Destination: d.String(), Address: prefixes.address(d), Durable: true, Selector: selector, Browse: in.Browse}}
	}
	for _, text := range in.Topics {
		d, refusal := topicSource(text)
		if refusal != nil {
			return abi.ReceivePlan{}, refusal
		}
		source := abi.Source{Destination: d.String(), Address: prefixes.address(d), Selector: selector,
			LinkName: in.Endpoint, Durable: in.Endpoint != "", Temporary: in.Endpoint == ""}
		// The same subscription twice would deliver each message twice.
		if !slices.Contains(plan.Sources, source) {
			plan.Sources = append(plan.Sources, source)
		}
	}
	return plan, nil
}

func checkReceive(in *abi.PlanReceiveRequest) *abi.Error {
	const invalid = abi.CodeInvalidArgument
	switch {
	case in.Protocol == abi.ProtocolREST:
		return &abi.Error{Code: abi.CodeRESTCannotReceive, Field: "host", Message: "REST cannot poll or subscribe: the broker can only push to a " +
			"REST delivery point. Use an amqp:// or amqps:// host, or serve a delivery point with `solconnect listen --rest ADDR`"}
	case in.Endpoint != "" && (in.Queue != "" || len(in.Topics) != 1):
		return fieldError(invalid, "endpoint", "is a durable topic endpoint, which needs exactly one topic and no queue")
	case in.Queue == "" && len(in.Topics) == 0:
		return fieldError(abi.CodeMissingDestination, "queue", "is missing; name a queue, or one or more topics")
	case in.Queue != "" && len(in.Topics) > 0:
		return fieldError(invalid, "topics", "cannot be given with a queue: an AMQP client cannot change a queue's subscriptions. Add them on the broker, and name only the queue")
	case in.Browse && in.Queue == "":
		return fieldError(invalid, "browse", "needs a queue; topics hold nothing to browse")
	case len(in.Topics) > maxTopics:
		return fieldError(invalid, "topics", "has %d entries, over the limit of %d; use wildcards, or a queue that subscribes to them", len(in.Topics), maxTopics)
	case in.BatchSize < 0 || in.BatchSize > maxBatchSize:
		return fieldError(invalid, "batch_size", "is %d; a batch holds 1 to %d messages", in.BatchSize, maxBatchSize)
	case in.Concurrency < 0 || in.Concurrency > maxConcurrency:
		return fieldError(invalid, "concurrency", "is %d; use 1 to %d", in.Concurrency, maxConcurrency)
	case in.Window < 0:
		return fieldError(invalid, "window", "is %d; use a positive number", in.Window)
	}
	if fault := topic.TextFault(in.Selector); fault != "" {
		return fieldError(invalid, "selector", "%s", fault)
	}
	if in.Endpoint != "" {
		if err := topic.CheckQueue(in.Endpoint); err != nil {
			return invalidDestination("endpoint", in.Endpoint, err)
		}
	}
	return nil
}

// queueSource takes a queue's name, with or without a prefix.
func queueSource(text string, p prefixes) (destination, *abi.Error) {
	d := splitDestination(p.destinationOf(text))
	if d.kind == kindTopic {
		return d, fieldError(abi.CodeInvalidDestination, "queue", "%.64q is a topic; listen to it as a topic, or name a queue", text)
	}
	d.kind = kindQueue
	if err := d.check(); err != nil {
		return d, invalidDestination("queue", text, err)
	}
	return d, nil
}

// topicSource takes a subscription, with or without a prefix.
func topicSource(text string) (destination, *abi.Error) {
	d := splitDestination(text)
	if d.kind == kindQueue {
		return d, fieldError(abi.CodeInvalidSubscription, "topics", "has %.64q, which is a queue; name it as the queue", text)
	}
	d.kind = kindTopic
	if err := topic.CheckSubscription(d.name); err != nil {
		return d, &abi.Error{Code: abi.CodeInvalidSubscription, Field: "topics", Message: fmt.Sprintf("subscription %.64q: %v", text, err)}
	}
	return d, nil
}
