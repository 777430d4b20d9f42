package amqpconn

import (
	"errors"
	"fmt"

	"github.com/Azure/go-amqp"
)

var (
	// ErrLoginRefused is a broker's no to the credentials.
	ErrLoginRefused = errors.New("the broker refused the login")
	// ErrUndecodable is a received message that go-amqp cannot read.
	ErrUndecodable = errors.New("the broker sent a message that cannot be decoded")
	// ErrStalled is a broker that is connected but gets nothing done.
	ErrStalled = errors.New("the broker has stopped taking or confirming messages")

	errClosed     = errors.New("the connection was closed")
	errUnreadable = violation("it sent a frame that was malformed or out of place")
	errCutShort   = errors.New("a section of it is malformed or cut short")
	errUnsound    = fmt.Errorf("it has a wrong size, a map key that is binary or compound, or more than %d levels of nesting", maxDepth)
)

// Refusal is an AMQP error from the broker.
type Refusal struct {
	Condition, Description string
}

func (r *Refusal) Error() string {
	if r.Description == "" {
		return r.Condition
	}
	return r.Condition + ": " + r.Description
}

// Condition returns the AMQP error condition in err, if there is one.
func Condition(err error) string {
	if r, ok := errors.AsType[*Refusal](err); ok {
		return r.Condition
	}
	return ""
}

// Because adds the broker's reason to what it did, if it gave one.
func Because(what string, r *Refusal) error {
	if r == nil {
		return errors.New(what)
	}
	return fmt.Errorf("%s: %w", what, r)
}

// AsRefusal returns the AMQP error in an error of go-amqp's, or nil.
func AsRefusal(err error) *Refusal {
	if e, ok := errors.AsType[*amqp.Error](err); ok && e != nil {
		return &Refusal{Condition: string(e.Condition), Description: e.Description}
	}
	return nil
}

func violation(format string, a ...any) error {
	return fmt.Errorf("the broker broke the AMQP protocol: "+format, a...)
}
