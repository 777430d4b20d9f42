package host_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"golang.org/x/oauth2"

	"github.com/solconnect/solconnect/host"
	"github.com/solconnect/solconnect/host/devbroker"
)

// Ping checks a connection, here one whose tokens the program supplies.
func ExampleConnection_Ping() {
	broker, err := devbroker.Start(devbroker.Config{
		ValidateToken: func(string) (string, time.Time, error) { return "app", time.Time{}, nil },
	})
	if err != nil {
		log.Fatal(err)
	}
	defer broker.Close()
	h, err := host.New(host.WithEngine(host.EngineNative))
	if err != nil {
		log.Fatal(err)
	}
	defer h.Close()

	conn, err := h.Connection(host.Config{
		Host:        broker.URL(),
		Properties:  map[string]string{"AUTHENTICATION_SCHEME": "AUTHENTICATION_SCHEME_OAUTH2"},
		TokenSource: oauth2.StaticTokenSource(&oauth2.Token{AccessToken: "a token"}),
	})
	if err != nil {
		log.Fatal(err)
	}
	steps, err := conn.Ping(context.Background())
	for _, step := range steps {
		fmt.Println(step.Name, step.Err)
	}
	fmt.Println("error:", err)
	// Output:
	// DNS <nil>
	// TCP <nil>
	// token <nil>
	// login <nil>
	// error: <nil>
}
