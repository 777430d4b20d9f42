package core_test

import (
	"fmt"
	"log"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/solconnect/solconnect/core"
)

func ExampleDispatch() {
	request, err := msgpack.Marshal(map[string]any{
		"op":   "match_topic",
		"args": map[string]any{"subscription": "orders/*/created", "topic": "orders/emea/created"},
	})
	if err != nil {
		log.Fatal(err)
	}
	var reply map[string]any
	if err := msgpack.Unmarshal(core.Dispatch(nil, request), &reply); err != nil {
		log.Fatal(err)
	}
	fmt.Println(reply)
	// Output: map[result:map[matches:true]]
}
