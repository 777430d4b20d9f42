package portal_test

import (
	"fmt"
	"log"

	"github.com/solconnect/solconnect/host"
	"github.com/solconnect/solconnect/host/portal"
)

func ExampleContract_Message() {
	h, err := host.New(host.WithEngine(host.EngineNative))
	if err != nil {
		log.Fatal(err)
	}
	defer h.Close()
	event, err := portal.ReadEvent("testdata/order-created.json")
	if err != nil {
		log.Fatal(err)
	}
	contract, err := event.Contract(h)
	if err != nil {
		log.Fatal(err)
	}

	variables := map[string]string{"region": "emea", "store": "7"}
	m, err := contract.Message(variables, []byte(`{"id": 1}`)) // m is ready for Connection.Send
	fmt.Println(m.Destination, m.ContentType, err)
	_, err = contract.Message(variables, []byte(`{"id": "one"}`))
	fmt.Println(err)
	// Output:
	// topic://orders/emea/created/7 application/json <nil>
	// the body does not fit event "Order Created" version "1.10.0": at '/id': got string, want integer
}
