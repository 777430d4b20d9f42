package host_test

import (
	"context"
	"fmt"
	"log"
	"net/http/httptest"
	"time"

	"github.com/solconnect/solconnect/host"
	"github.com/solconnect/solconnect/host/devbroker"
)

// The broker posts each message of the queue "pricing" to a consumer, whose
// response carries the reply.
func ExampleHost_RESTConsumer() {
	h, err := host.New(host.WithEngine(host.EngineNative))
	if err != nil {
		log.Fatal(err)
	}
	defer h.Close()
	consumer, err := h.RESTConsumer(host.RESTConsumerOptions{Username: "broker", Password: "secret"},
		func(_ context.Context, d *host.RESTDelivery) error {
			store, _ := d.Property("storeId")
			fmt.Printf("%s asks for %s in store %v\n", d.Path, d.Body, store)
			if !d.WantsReply {
				return nil
			}
			return d.Reply(host.Message{Body: []byte("9.50"), Text: true})
		})
	if err != nil {
		log.Fatal(err)
	}
	server := httptest.NewServer(consumer)
	defer server.Close()

	broker, err := devbroker.Start(devbroker.Config{
		Queues:         []devbroker.Queue{{Name: "pricing"}},
		DeliveryPoints: []devbroker.DeliveryPoint{{Queue: "pricing", URL: server.URL + "/prices", Username: "broker", Password: "secret"}},
	})
	if err != nil {
		log.Fatal(err)
	}
	defer broker.Close()
	conn, err := h.Connection(host.Config{Host: broker.RESTURL()})
	if err != nil {
		log.Fatal(err)
	}
	reply, err := conn.Request(context.Background(), host.RequestOptions{To: host.Queue("pricing"), Timeout: time.Minute},
		host.Message{Body: []byte("tea"), Properties: map[string]any{"storeId": 7}})
	fmt.Println(string(reply.Body), err)
	// Output:
	// /prices asks for tea in store 7
	// 9.50 <nil>
}
