package rest

import (
	"bytes"
	"slices"
	"strconv"

	"github.com/solconnect/solconnect/abi"
	"github.com/solconnect/solconnect/host/internal/engine"
)

// mapped is the core's answer for a lone message. Nothing changes it once stored.
type mapped struct {
	question   []byte
	bodyLength int64
	answer     *abi.ToRESTResult
}

// Map has the core build the requests for args. The caller must not change them.
//
// In wasm, a call for one message is dear beside posting it, and a service
// that sends one at a time mostly changes only the body. The core is pure, so
// its last answer serves again, with the next ID, for a body that is no longer.
func (c *Client) Map(args *abi.ToRESTRequest) (*abi.ToRESTResult, error) {
	if len(args.Messages) != 1 {
		return c.ask(args)
	}
	m := &args.Messages[0]
	question := questionOf(args)
	if last := c.last.Load(); last != nil && m.BodyLength <= last.bodyLength && bytes.Equal(question, last.question) {
		if m.MessageID != "" || last.answer.Requests[0].MessageID == "" {
			return last.answer, nil
		}
		return withID(*last.answer, args.IDPrefix+strconv.FormatInt(args.FirstID, 10)), nil
	}
	answer, err := c.ask(args)
	if err == nil && len(answer.Failures) == 0 {
		c.last.Store(&mapped{question: question, bodyLength: m.BodyLength, answer: answer})
	}
	return answer, err
}

func (c *Client) ask(args *abi.ToRESTRequest) (*abi.ToRESTResult, error) {
	answer := new(abi.ToRESTResult)
	return answer, engine.Call(c.Engine, abi.OpToREST, args, answer)
}

// questionOf encodes all of args but the number of its ID and the length of its body.
func questionOf(args *abi.ToRESTRequest) []byte {
	general, messages := *args, [1]abi.Message{args.Messages[0]}
	general.FirstID, general.Messages, messages[0].BodyLength = 0, messages[:], 0
	question, _ := general.MarshalMsg(make([]byte, 0, 256)) // appending cannot fail
	return question
}

// withID is answer with another generated ID.
func withID(answer abi.ToRESTResult, id string) *abi.ToRESTResult {
	r := answer.Requests[0]
	r.MessageID, r.Headers = id, slices.Clone(r.Headers)
	for i := range r.Headers {
		if r.Headers[i].Name == "Solace-Message-ID" {
			r.Headers[i].Value = id
		}
	}
	answer.Requests = []abi.RESTRequest{r}
	return &answer
}
