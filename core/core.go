// Package core makes every decision of the connector. It is pure: it has no
// sockets, files, clock, randomness, goroutines or state between calls, so it
// gives the same answers compiled natively and as a WASI module.
package core

import (
	"errors"
	"fmt"

	"github.com/tinylib/msgp/msgp"

	"github.com/solconnect/solconnect/abi"
)

// Dispatch answers one request, appending the reply to out. Both are msgpack as
// package abi describes. Every failure is a reply, and nothing of request is
// kept.
func Dispatch(out, request []byte) (reply []byte) {
	defer func() {
		// The panic's value could quote a secret, so only its type is told.
		if p := recover(); p != nil {
			reply = appendError(out, &abi.Error{Code: abi.CodeInternal, Message: fmt.Sprintf("the core failed with a %T; please report it", p)})
		}
	}()
	if err := abi.Check(request); err != nil {
		return appendError(out, err)
	}
	op, args, err := open(request)
	if err != nil {
		return appendError(out, &abi.Error{Code: abi.CodeMalformed, Message: `a request is a map with "op" and "args": ` + err.Error()})
	}
	reply, err = run(op, args, append(out, "\x81\xa6result"...))
	if err != nil {
		refusal, ok := errors.AsType[*abi.Error](err)
		if !ok {
			refusal = &abi.Error{Code: abi.CodeInvalidArgument, Message: op + ": " + err.Error()}
		}
		return appendError(out, refusal)
	}
	return reply
}

// open finds the operation and where its arguments start.
func open(b []byte) (op string, args []byte, err error) {
	fields, b, err := msgp.ReadMapHeaderBytes(b)
	args = []byte{0x80}
	for ; err == nil && fields > 0; fields-- {
		var key []byte
		if key, b, err = msgp.ReadMapKeyZC(b); err != nil {
			break
		}
		if string(key) == "op" {
			key, b, err = msgp.ReadStringZC(b)
			op = msgp.UnsafeString(key)
			continue
		}
		if string(key) == "args" && !msgp.IsNil(b) {
			args = b
		}
		if fields > 1 {
			b, err = msgp.Skip(b)
		}
	}
	return op, args, err
}

func appendError(out []byte, e *abi.Error) []byte {
	out, _ = e.MarshalMsg(append(out, "\x81\xa5error"...)) // appending cannot fail
	return out
}

// apply decodes args, calls op and appends its result to out.
func apply[A, R any, PA interface {
	*A
	msgp.Unmarshaler
}, PR interface {
	*R
	msgp.Marshaler
}](op func(PA) (R, error), args, out []byte) ([]byte, error) {
	var a A
	if _, err := PA(&a).UnmarshalMsg(args); err != nil {
		return nil, err
	}
	r, err := op(&a)
	if err != nil {
		return nil, err
	}
	return PR(&r).MarshalMsg(out)
}
