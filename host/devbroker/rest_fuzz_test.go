package devbroker

import (
	"bufio"
	"bytes"
	"io"
	"net/http"
	"slices"
	"testing"
)

var httpSeeds = []string{
	"POST /QUEUE/q HTTP/1.1\r\nHost: h\r\nContent-Length: 2\r\n\r\nabPOST",
	"POST /t HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nab\r\n0\r\nTrailer: x\r\n\r\n",
	"POST /t HTTP/1.1\nContent-Length: 99999999999\n\n",
	"POST /t HTTP/1.1\r\nSolace-User-Property-a%20B: 7; type=int8\r\nSolace-User-Property-JMSXGroupID: k%3B\r\nContent-Type: text/xml\r\n\r\n",
	"POST /t HTTP/1.1\r\nSolace-Delivery-Mode: Direct\r\nSolace-Time-To-Live-In-ms: 5\r\nSolace-Timestamp: 1\r\nSolace-DMQ-Eligible: TRUE\r\nSolace-Message-ID: m\r\n\r\n",
}

func readHTTP(input []byte) (head httpHead, body []byte, err error) {
	r := bufio.NewReader(bytes.NewReader(input))
	if head, err = readHTTPHead(r); err == nil {
		body, err = head.readBody(r, 100, false)
	}
	return head, body, err
}

func FuzzARequestHasTheBodyThatNetHTTPReads(f *testing.F) {
	for _, seed := range httpSeeds {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		head, body, err := readHTTP(input)
		if err != nil {
			return
		}
		if len(body) > 100 {
			t.Fatalf("a body of %d bytes passed a limit of 100", len(body))
		}
		// net/http ignores Transfer-Encoding before HTTP/1.1.
		request, err := http.ReadRequest(bufio.NewReader(bytes.NewReader(input)))
		if err != nil || !request.ProtoAtLeast(1, 1) {
			return
		}
		if want, err := io.ReadAll(request.Body); err == nil && (!bytes.Equal(body, want) || head.start[1] != request.RequestURI) {
			t.Fatalf("got %q for %q, and net/http has %q for %q", body, head.start[1], want, request.RequestURI)
		}
	})
}

func FuzzHeadersThatTheBrokerWritesMeanTheSameWhenItReadsThem(f *testing.F) {
	for _, seed := range httpSeeds {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		head, body, err := readHTTP(input)
		if err != nil {
			return
		}
		m, _, err := messageFromHTTP(head.fields, body)
		if err != nil {
			return
		}
		written := m.httpFields()
		if _, dropped := written.lookup("Solace-Warning"); dropped {
			return
		}
		if head, body, err = readHTTP(appendHTTP(nil, "POST / HTTP/1.1", written, m.Body)); err == nil {
			m, _, err = messageFromHTTP(head.fields, body)
		}
		if again := m.httpFields(); err != nil || !slices.Equal(again, written) {
			t.Fatalf("%q came back as %q, %v", written, again, err)
		}
	})
}
