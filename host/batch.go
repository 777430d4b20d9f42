package host

import (
	"cmp"
	"fmt"
	"sync"

	"github.com/solconnect/solconnect/abi"
	"github.com/solconnect/solconnect/host/internal/engine"
	"github.com/solconnect/solconnect/host/internal/publisher"
)

// The core maps a Send a piece at a time, so that sending starts early and the
// memory in use does not grow with the Send.
const (
	pieceMessages = 256
	pieceBytes    = abi.MaxRequestBytes / 2
)

// batch has the core map the documents of one Send for AMQP, and collects their
// outcomes. It implements publisher.Batch.
type batch struct {
	connection *Connection
	options    SendOptions
	documents  []Message
	results    []Result
	// mapped counts the documents that the core has seen. Ready holds the sound
	// ones among them that the publisher has not taken.
	mapped int
	ready  []publisher.Document
}

// prepare maps the first piece, so that a Send of nothing but faults needs no
// connection. With strict it maps every piece, and any fault is an error.
func (b *batch) prepare(strict bool) error {
	for b.mapped < len(b.documents) && (strict || len(b.ready) == 0) {
		b.mapPiece()
	}
	if strict && len(b.ready) < len(b.documents) {
		for i, r := range b.results {
			if r.Err != nil {
				return fmt.Errorf("nothing was sent, because the document at index %d is invalid: %w", i, r.Err)
			}
		}
	}
	return nil
}

func (b *batch) Next() (docs []publisher.Document) {
	_ = b.prepare(false) // only a strict one can fail
	docs, b.ready = b.ready, nil
	return docs
}

func (b *batch) Report(index int, outcome string, err error) {
	b.results[index].Outcome, b.results[index].Err = Outcome(outcome), err
}

// piece is the reusable memory of one call to the core.
type piece struct {
	request abi.ToAMQPRequest
	result  abi.ToAMQPResult
	// indexes gives the place in the Send of each message in request.
	indexes []int
}

var pieces = sync.Pool{New: func() any { return new(piece) }}

func (b *batch) mapPiece() {
	p := pieces.Get().(*piece)
	defer pieces.Put(p)
	messages := b.describe(p)
	if len(messages) == 0 {
		return
	}
	h := b.connection.host
	p.request = abi.ToAMQPRequest{
		Mapping: &b.connection.settings().Mapping, Mode: string(cmp.Or(b.options.Mode, Persistent)), Destination: b.options.To,
		NowMs: h.clock.Now().UnixMilli(), IDPrefix: h.idPrefix, FirstID: h.lastID.Add(int64(len(messages))) - int64(len(messages)),
		Messages: messages,
	}
	p.result = abi.ToAMQPResult{}
	err := engine.Call(h.engine, abi.OpToAMQP, &p.request, &p.result)
	if err == nil && len(p.result.Messages) != len(messages) {
		err = fmt.Errorf("the core mapped %d messages of %d", len(p.result.Messages), len(messages))
	}
	if err != nil {
		for _, index := range p.indexes {
			b.Report(index, abi.OutcomeNotSent, err)
		}
		return
	}
	h.warn(p.result.Warnings)
	for _, failure := range p.result.Failures {
		b.Report(p.indexes[failure.Index], abi.OutcomeNotSent, &failure.Error)
	}
	if b.ready == nil {
		b.ready = make([]publisher.Document, 0, len(messages))
	}
	for i, index := range p.indexes {
		if b.results[index].Err == nil {
			fields, document := &p.result.Messages[i], &b.documents[index]
			b.results[index].MessageID = cmp.Or(document.MessageID, fields.MessageID)
			b.ready = append(b.ready, publisher.Document{Index: index, Fields: fields, MessageID: fields.MessageID, Body: document.Body})
		}
	}
}

// describe returns the next documents as the core reads them.
func (b *batch) describe(p *piece) []abi.Message {
	messages, size := p.request.Messages[:0], 0
	p.indexes = p.indexes[:0]
	for ; b.mapped < len(b.documents) && len(messages) < pieceMessages && size < pieceBytes; b.mapped++ {
		n := len(messages)
		if n < cap(messages) {
			messages = messages[:n+1] // keeps the room for properties from last time
		} else {
			messages = append(messages, abi.Message{})
		}
		if err := b.documents[b.mapped].toABI(&messages[n]); err != nil {
			b.Report(b.mapped, abi.OutcomeNotSent, err)
			messages = messages[:n]
			continue
		}
		size += messages[n].Msgsize()
		p.indexes = append(p.indexes, b.mapped)
	}
	return messages
}
