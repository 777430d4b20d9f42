package publisher

import (
	"cmp"
	"container/list"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/solconnect/solconnect/abi"
)

// lookAhead is how many documents a job queues before it waits to map more.
const lookAhead = 256

// Document is one mapped message.
type Document struct {
	// Index is passed to Batch.Report.
	Index int
	// Fields may be shared with other documents. MessageID stands for the one in them.
	Fields    *abi.AMQPMessage
	MessageID string
	Body      []byte

	job *job
	// deadline is set at the first attempt, and holds for all of them.
	deadline         time.Time
	inDoubt, suspect bool
	reported         bool

	// These describe the attempt in flight.
	link     *link
	delivery uint32
	sent     bool
	alone    bool
	expired  bool
}

// Batch is the documents of one Send.
type Batch interface {
	// Next returns some more documents, or none at the end. It is called on the
	// goroutine that called Send.
	Next() []Document
	// Report is called once for each of those documents, never after Send has
	// returned, and with a lock held.
	Report(index int, outcome string, err error)
}

// job is a Send in progress.
type job struct {
	batch Batch
	plan  abi.SendPlan
	// queue has the documents that wait to be sent, in order.
	queue []*Document
	// place is in a lane, while queue is not empty.
	place *list.Element
	// unreported counts those in queue and those in flight.
	unreported int
	// wantsMore is set while the caller waits to queue more.
	wantsMore bool
	wake      chan struct{}
	// halted is why nothing more of this job is sent.
	halted  error
	request *request
}

// Send sends a batch and waits for its outcomes. If it stops before it has
// asked for every document, it says why.
func (p *Publisher) Send(ctx context.Context, plan abi.SendPlan, b Batch) error {
	return p.serve(ctx, &job{batch: b, plan: plan})
}

func (p *Publisher) serve(ctx context.Context, j *job) error {
	j.wake = make(chan struct{}, 1)
	docs := j.batch.Next()

	p.mu.Lock()
	defer p.mu.Unlock()
	p.jobs++
	for len(docs) > 0 {
		p.enqueue(ctx, j, docs)
		j.wantsMore = true
		p.await(ctx, j, func() bool { return len(j.queue) <= lookAhead })
		if j.wantsMore = false; j.halted != nil {
			break
		}
		p.mu.Unlock()
		docs = j.batch.Next()
		p.mu.Lock()
	}
	p.await(ctx, j, func() bool { return j.unreported == 0 })
	p.jobs--
	j.batch = nil // a delivery that is never settled keeps its job alive
	return j.halted
}

func (p *Publisher) enqueue(ctx context.Context, j *job, docs []Document) {
	j.queue = slices.Grow(j.queue, len(docs))
	for i := range docs {
		docs[i].job = j
		j.queue = append(j.queue, &docs[i])
	}
	j.unreported += len(docs)
	switch halted := cmp.Or(j.halted, p.stopped); {
	case halted != nil:
		p.halt(j, halted)
	case ctx.Err() != nil:
		p.abandon(j, context.Cause(ctx))
	default:
		p.lanes.update(j)
		signal(p.work)
	}
}

// await releases the lock until ready holds. The end of ctx abandons the job,
// which makes every condition hold.
func (p *Publisher) await(ctx context.Context, j *job, ready func() bool) {
	for !ready() {
		p.mu.Unlock()
		select {
		case <-j.wake:
			p.mu.Lock()
		case <-ctx.Done():
			p.mu.Lock()
			p.abandon(j, context.Cause(ctx))
		}
	}
}

// take removes the first document from j's queue, and ends j's turn.
func (p *Publisher) take(j *job) *Document {
	d := j.queue[0]
	j.queue[0], j.queue = nil, j.queue[1:]
	p.lanes.of(j).MoveToBack(j.place)
	p.lanes.update(j)
	p.turn ^= 1
	if j.wantsMore && len(j.queue) == lookAhead {
		signal(j.wake)
	}
	return d
}

// halt sends no more of j. Its documents in flight can still be confirmed.
func (p *Publisher) halt(j *job, cause error) {
	if j.halted == nil {
		j.halted = cause
	}
	queue := j.queue
	j.queue = nil
	p.lanes.update(j)
	for _, d := range queue {
		p.giveUp(d, j.halted)
	}
	signal(j.wake)
}

// abandon gives every document of j its outcome now. Those in flight keep their
// place in the window until the broker settles them.
func (p *Publisher) abandon(j *job, cause error) {
	p.halt(j, cause)
	if l := p.line; l != nil {
		for _, d := range slices.Concat(l.flights, l.unflushed) {
			if d.job == j {
				p.giveUp(d, cause)
			}
		}
	}
	signal(p.work)
}

// report gives d its outcome, unless it has one.
func (p *Publisher) report(d *Document, outcome string, err error) {
	if d.reported {
		return
	}
	d.reported, d.Body = true, nil
	j := d.job
	j.batch.Report(d.Index, outcome, err)
	if j.unreported--; j.unreported == 0 {
		signal(j.wake)
	}
	if err != nil && j.plan.Strict && j.halted == nil {
		p.halt(j, fmt.Errorf("the Send stopped at document %d, which is %s", d.Index, outcome))
	}
}
