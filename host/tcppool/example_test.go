package tcppool_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"log"
	"net"

	"github.com/solconnect/solconnect/host"
	"github.com/solconnect/solconnect/host/tcppool"
)

// Three exchanges with an echo server share one pooled connection.
func Example() {
	h, err := host.New(host.WithEngine(host.EngineNative))
	if err != nil {
		log.Fatal(err)
	}
	defer h.Close()
	scale, err := tcppool.New(h, host.Config{TCP: map[string]string{
		"name": "scale", "host": "127.0.0.1", "port": echoOnce(), "pooling": "true",
	}})
	if err != nil {
		log.Fatal(err)
	}
	defer scale.Close()

	for _, request := range []string{"tare", "weigh", "print"} {
		conn, err := scale.Open(context.Background())
		if err != nil {
			log.Fatal(err)
		}
		fmt.Fprintln(conn, request)
		reply, err := bufio.NewReader(conn).ReadString('\n')
		if err != nil {
			log.Fatal(err)
		}
		fmt.Print(reply)
		conn.Close()
	}
	fmt.Println("dialed:", scale.Stats().Dialed, "reused:", scale.Stats().Reused)
	// Output:
	// tare
	// weigh
	// print
	// dialed: 1 reused: 2
}

// echoOnce serves a single connection.
func echoOnce() (port string) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	go func() {
		defer l.Close()
		if conn, err := l.Accept(); err == nil {
			defer conn.Close()
			_, _ = io.Copy(conn, conn)
		}
	}()
	return fmt.Sprint(l.Addr().(*net.TCPAddr).Port)
}
