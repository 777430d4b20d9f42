package devbroker_test

import (
	"context"
	"fmt"
	"log"
	"log/slog"

	"github.com/solconnect/solconnect/host"
	"github.com/solconnect/solconnect/host/devbroker"
)

// Start a broker, publish to a topic, and see what reached a queue.
func Example() {
	broker, err := devbroker.Start(devbroker.Config{
		Queues: []devbroker.Queue{{Name: "billing", Subscriptions: []string{"orders/>", "!orders/test/>"}}},
	})
	if err != nil {
		log.Fatal(err)
	}
	defer broker.Close()

	h, err := host.New(host.WithEngine(host.EngineNative), host.WithLogger(slog.New(slog.DiscardHandler)))
	if err != nil {
		log.Fatal(err)
	}
	defer h.Close()
	conn, err := h.Connection(host.Config{Host: broker.URL()})
	if err != nil {
		log.Fatal(err)
	}
	_, err = conn.Send(context.Background(), host.SendOptions{},
		host.Message{Destination: host.Topic("orders/emea/new"), Body: []byte("real")},
		host.Message{Destination: host.Topic("orders/test/new"), Body: []byte("rehearsal")})
	if err != nil {
		log.Fatal(err)
	}

	for _, m := range broker.Messages("billing") {
		fmt.Printf("%s: %s\n", m.Destination, m.Body)
	}
	// Output: topic://orders/emea/new: real
}

// Have the broker refuse one message, to test how a program copes.
func ExampleBroker_Intercept() {
	broker, err := devbroker.Start(devbroker.Config{Queues: []devbroker.Queue{{Name: "orders"}}})
	if err != nil {
		log.Fatal(err)
	}
	defer broker.Close()
	broker.Intercept(func(m devbroker.Message) devbroker.Verdict {
		if string(m.Body) == "bad" {
			return devbroker.Verdict{Action: devbroker.Reject, Description: "Spool Over Quota"}
		}
		return devbroker.Verdict{Action: devbroker.Accept}
	})

	h, err := host.New(host.WithEngine(host.EngineNative), host.WithLogger(slog.New(slog.DiscardHandler)))
	if err != nil {
		log.Fatal(err)
	}
	defer h.Close()
	conn, err := h.Connection(host.Config{Host: broker.URL()})
	if err != nil {
		log.Fatal(err)
	}
	results, _ := conn.Send(context.Background(), host.SendOptions{To: host.Queue("orders")},
		host.Message{Body: []byte("good")}, host.Message{Body: []byte("bad")})

	fmt.Println(results[0].Outcome, results[1].Outcome, broker.Depth("orders"))
	// Output: accepted rejected 1
}

// Fill a queue for the consumer under test, with no client.
func ExampleBroker_Publish() {
	broker, err := devbroker.Start(devbroker.Config{Queues: []devbroker.Queue{{Name: "orders", MaxDepth: 1}}})
	if err != nil {
		log.Fatal(err)
	}
	defer broker.Close()

	order := devbroker.Message{Destination: "queue://orders", Body: []byte(`{"id":7}`), Text: true}
	fmt.Println(broker.Publish(order))
	fmt.Println(broker.Publish(order))
	// Output:
	// <nil>
	// devbroker: Spool Over Quota: queue orders is full
}
