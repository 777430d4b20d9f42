package rest_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"runtime"
	"slices"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/solconnect/solconnect/host"
	"github.com/solconnect/solconnect/host/devbroker"
)

const (
	// Each side is measured this many times, on this many documents each time.
	rounds, perRound = 15, 4000
	bodyBytes        = 256
)

// BenchmarkRESTSend compares Send, on the default wasm engine, with a bare keep-alive
// net/http loop that has as many senders. Both post persistent documents to one
// development broker in this process. Run it with -benchtime 1x.
func BenchmarkRESTSend(b *testing.B) {
	fmt.Print("\n| Senders | Documents a Send | Send, messages/s | net/http, messages/s | Ratio (aim 0.9) | Send's connections | net/http's |\n|--:|--:|--:|--:|--:|--:|--:|\n")
	for _, senders := range []int{1, 8} {
		for _, batch := range []int{1, 100} {
			send, bare := compare(b, senders, batch)
			fmt.Printf("| %d | %d | %.0f | %.0f | %.2f | %d | %d |\n",
				senders, batch, send.median(), bare.median(), send.median()/bare.median(), send.connections, bare.connections)
			if send.connections > senders {
				b.Errorf("%d senders used %d connections", senders, send.connections)
			}
		}
	}
	b.ReportMetric(0, "ns/op") // the time of a whole comparison means nothing
}

// side is one way to post, and what has been measured of it.
type side struct {
	// post posts documents at a time.
	post      func() error
	documents int

	rates       []float64
	connections int
}

func compare(b *testing.B, senders, batch int) (send, bare *side) {
	r := newRig(b, devbroker.Config{Queues: []devbroker.Queue{{Name: "q", Discard: true}}}, host.WithEngine(host.EngineWasm), host.WithLogger(nil))
	body := make([]byte, bodyBytes)
	c, msgs := r.connect(host.Config{Username: "app", Password: "pw"}), slices.Repeat([]host.Message{{Body: body}}, batch)
	send = &side{documents: batch, post: func() error {
		_, err := c.Send(b.Context(), toQueue, msgs...)
		return err
	}}
	client, url := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: senders, DisableCompression: true}}, r.broker.RESTURL()+"/QUEUE/q"
	defer client.CloseIdleConnections()
	bare = &side{documents: 1, post: func() error { return postBare(client, url, body) }}

	// They take turns to go first, so that the load on the machine weighs on both.
	order := []*side{send, bare}
	for range 1 + rounds {
		for _, s := range order {
			s.measure(r, senders)
		}
		slices.Reverse(order)
	}
	return send, bare
}

func (s *side) measure(r *rig, senders int) {
	calls := perRound / senders / s.documents
	runtime.GC()
	before, start := r.broker.Stats(), time.Now()
	var running errgroup.Group
	for range senders {
		running.Go(func() (err error) {
			for i := 0; i < calls && err == nil; i++ {
				err = s.post()
			}
			return err
		})
	}
	r.check(running.Wait())
	elapsed, after := time.Since(start), r.broker.Stats()
	r.equal(after.RESTRequests-before.RESTRequests, perRound)
	s.rates = append(s.rates, perRound/elapsed.Seconds())
	s.connections += after.RESTConnectionsOpened - before.RESTConnectionsOpened
}

// median leaves out the first measurement, which opened the connections.
func (s *side) median() float64 { return slices.Sorted(slices.Values(s.rates[1:]))[rounds/2] }

func postBare(client *http.Client, url string, body []byte) error {
	request, err := http.NewRequest(http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.SetBasicAuth("app", "pw")
	request.Header.Set("Solace-Delivery-Mode", "persistent")
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if _, err = io.Copy(io.Discard, response.Body); err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("the broker answered %s", response.Status)
	}
	return err
}
