package rest_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/solconnect/solconnect/host"
	"github.com/solconnect/solconnect/host/devbroker"
)

// BenchmarkRESTSend posts b.N persistent documents of 256 bytes with Send, and as
// many with a bare keep-alive net/http loop. The two take turns, so that the load
// on the machine weighs on both. The ratio is Send's rate over the loop's.
func BenchmarkRESTSend(b *testing.B) {
	for _, engine := range []host.Engine{host.EngineWasm, host.EngineNative} {
		for _, shape := range [][2]int{{1, 1}, {1, 100}, {8, 1}, {8, 100}} {
			b.Run(fmt.Sprintf("%s/senders=%d/batch=%d", engine, shape[0], shape[1]), func(b *testing.B) { compare(b, engine, shape[0], shape[1]) })
		}
	}
}

func compare(b *testing.B, engine host.Engine, senders, batch int) {
	const turn = 100 // documents for each sender
	r := newRig(b, devbroker.Config{Queues: []devbroker.Queue{{Name: "q", Discard: true}}}, host.WithEngine(engine), host.WithLogger(nil))
	body := make([]byte, 256)
	c, msgs := r.connect(host.Config{Username: "app", Password: "pw"}), make([]host.Message, batch)
	for i := range msgs {
		msgs[i].Body = body
	}
	send := func() (err error) {
		for i := 0; i < turn && err == nil; i += batch {
			_, err = c.Send(b.Context(), toQueue, msgs...)
		}
		return err
	}
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: senders, DisableCompression: true}}
	defer client.CloseIdleConnections()
	url := r.broker.RESTURL() + "/QUEUE/q"
	bare := func() (err error) {
		for i := 0; i < turn && err == nil; i++ {
			err = postBare(client, url, body)
		}
		return err
	}

	var spent [2]time.Duration
	var connections [2]int
	round := func() {
		for side, loop := range []func() error{send, bare} {
			before, start := r.broker.Stats().RESTConnectionsOpened, time.Now()
			var running sync.WaitGroup
			for range senders {
				running.Go(func() {
					if err := loop(); err != nil {
						b.Error(err)
					}
				})
			}
			running.Wait()
			spent[side] += time.Since(start)
			connections[side] += r.broker.Stats().RESTConnectionsOpened - before
		}
	}
	round()
	spent = [2]time.Duration{}
	b.ResetTimer()
	posted := 0
	for ; posted < b.N; posted += senders * turn {
		round()
	}
	b.ReportMetric(float64(spent[0])/float64(posted), "ns/op")
	b.ReportMetric(float64(posted)/spent[0].Seconds(), "msgs/s")
	b.ReportMetric(float64(posted)/spent[1].Seconds(), "bare-msgs/s")
	b.ReportMetric(float64(spent[1])/float64(spent[0]), "x-bare")
	b.ReportMetric(float64(connections[0]), "conns")
	b.ReportMetric(float64(connections[1]), "bare-conns")
}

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
