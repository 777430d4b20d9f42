package rest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"strings"

	"github.com/solconnect/solconnect/abi"
)

// source bounds what is read for a response's head, and can keep a copy.
type source struct {
	socket net.Conn
	left   int
	copy   *bytes.Buffer
}

var errLongHead = fmt.Errorf("the response's headers are over the limit of %d KiB", abi.MaxRESTHeadBytes>>10)

func (s *source) Read(p []byte) (int, error) {
	if s.left == 0 {
		return 0, errLongHead
	}
	n, err := s.socket.Read(p[:min(len(p), s.left)])
	s.left -= n
	if s.copy != nil {
		s.copy.Write(p[:n])
	}
	return n, err
}

// read takes the next response. Reply says that its headers and body are a message.
func (c *conn) read(reply bool) (a answer) {
	var raw *bytes.Buffer
	if reply {
		raw = new(bytes.Buffer)
	}
	c.source.left, c.source.copy = abi.MaxRESTHeadBytes, raw
	response, err := http.ReadResponse(c.reader, nil)
	for err == nil && response.StatusCode < http.StatusOK {
		response, err = http.ReadResponse(c.reader, nil)
	}
	if err != nil {
		if c.source.left == 0 {
			err = errLongHead
		}
		return answer{cause: err}
	}
	c.source.left, c.source.copy = math.MaxInt, nil
	a.status, c.spent = response.StatusCode, response.Close

	limit := int64(abi.MaxRESTErrorBytes)
	if reply = reply && a.status == http.StatusOK; reply {
		a.headers, limit = asSent(response.Header, raw.String()), abi.MaxBodyBytes
	} else {
		for _, warning := range response.Header["Solace-Warning"] {
			a.headers = append(a.headers, abi.Pair{Name: "Solace-Warning", Value: warning})
		}
	}
	if response.ContentLength == 0 {
		return a
	}
	if !reply || response.ContentLength <= limit {
		a.body, err = io.ReadAll(io.LimitReader(response.Body, limit+1))
	}
	if max(int64(len(a.body)), response.ContentLength) > limit {
		err = errors.New("the reply is over the limit of 64 MiB")
	}
	// Only a reply needs its body whole: otherwise the status has said enough.
	if c.spent = c.spent || err != nil; reply {
		a.cause = err
	}
	return a
}

// asSent lists header with the names as they are spelled in raw, its source.
func asSent(header http.Header, raw string) []abi.Pair {
	var pairs []abi.Pair
	for line := range strings.Lines(raw) {
		name, _, _ := strings.Cut(line, ":")
		if key := http.CanonicalHeaderKey(name); len(header[key]) > 0 {
			pairs = append(pairs, abi.Pair{Name: name, Value: header[key][0]})
			header[key] = header[key][1:]
		}
	}
	return pairs
}
