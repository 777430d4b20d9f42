package host

import (
	"fmt"

	"github.com/solconnect/solconnect/host/internal/publisher"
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
