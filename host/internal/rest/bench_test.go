package rest_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"runtime"
	"slices"
	"strconv"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/solconnect/solconnect/host"
	"github.com/solconnect/solconnect/host/devbroker"
)

const (
	// Each side is measured this many times, on this many documents each time.
	rounds, perRound = 11, 4000
	bodyBytes        = 256
)

// load is what both sides post.
type load struct {
	engine         host.Engine
	senders, batch int
	// distinct gives each message its own correlation ID, so that the core must
	// map every one.
	distinct bool
}

// BenchmarkRESTSend compares Send with a bare keep-alive net/http loop that has as
// many senders. Both post persistent documents to one development broker in this
// process. Run it with -benchtime 1x.
func BenchmarkRESTSend(b *testing.B) {
	fmt.Print("\n| Engine | Senders | Documents a Send | Distinct headers | Send, messages/s | net/http, messages/s | Ratio (aim 0.9) | Send's connections | net/http's |\n",
		"|---|--:|--:|---|--:|--:|--:|--:|--:|\n")
	for _, senders := range []int{1, 8} {
		for _, l := range []load{
			{host.EngineWasm, senders, 100, true}, {host.EngineWasm, senders, 1, false},
			{host.EngineWasm, senders, 1, true}, {host.EngineNative, senders, 1, true},
		} {
			send, bare := compare(b, l)
			fmt.Printf("| %s | %d | %d | %t | %.0f | %.0f | %.2f | %d | %d |\n",
				l.engine, senders, l.batch, l.distinct, send.median(), bare.median(), send.median()/bare.median(), send.connections, bare.connections)
			if send.connections > senders {
				b.Errorf("%d senders used %d connections", senders, send.connections)
			}
		}
	}
	b.ReportMetric(0, "ns/op") // the time of a whole comparison means nothing
}

// side is one way to post, and what has been measured of it.
type side struct {
	// post is given this many documents at a time.
	post      func([]host.Message) error
	documents int

	rates       []float64
	connections int
}

func compare(b *testing.B, l load) (send, bare *side) {
	r := newRig(b, devbroker.Config{Queues: []devbroker.Queue{{Name: "q", Discard: true}}}, host.WithEngine(l.engine), host.WithLogger(nil))
	all := slices.Repeat([]host.Message{{Body: make([]byte, bodyBytes)}}, perRound)
	if l.distinct {
		for i := range all {
			all[i].CorrelationID = strconv.Itoa(i)
		}
	}
	c := r.connect(host.Config{Username: "app", Password: "pw"})
	send = &side{documents: l.batch, post: func(msgs []host.Message) error {
		_, err := c.Send(b.Context(), toQueue, msgs...)
		return err
	}}
	client, url := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: l.senders, DisableCompression: true}}, r.broker.RESTURL()+"/QUEUE/q"
	defer client.CloseIdleConnections()
	bare = &side{documents: 1, post: func(msgs []host.Message) error { return postBare(client, url, &msgs[0]) }}

	// They take turns to go first, so that the load on the machine weighs on both.
	order := []*side{send, bare}
	for range 1 + rounds {
		for _, s := range order {
			s.measure(r, all, l.senders)
		}
		slices.Reverse(order)
	}
	return send, bare
}

func (s *side) measure(r *rig, all []host.Message, senders int) {
	runtime.GC()
	before, start := r.broker.Stats(), time.Now()
	var running errgroup.Group
	for share := range slices.Chunk(all, perRound/senders) {
		running.Go(func() error {
			for msgs := range slices.Chunk(share, s.documents) {
				if err := s.post(msgs); err != nil {
					return err
				}
			}
			return nil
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

func postBare(client *http.Client, url string, m *host.Message) error {
	request, err := http.NewRequest(http.MethodPost, url, bytes.NewReader(m.Body))
	if err != nil {
		return err
	}
	request.SetBasicAuth("app", "pw")
	request.Header.Set("Solace-Delivery-Mode", "persistent")
	if m.CorrelationID != "" {
		request.Header.Set("Solace-Correlation-ID", m.CorrelationID)
	}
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
