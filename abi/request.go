package abi

import "github.com/solconnect/solconnect/abi/internal/pack"

// Open checks a request, and finds its operation and where its arguments start.
// Both results point into the request.
func Open(request []byte) (op string, args []byte, refusal *Error) {
	if refusal = Check(request); refusal != nil {
		return "", nil, refusal
	}
	fields, b, err := pack.ReadMapHeaderBytes(request)
	for ; err == nil && fields > 0; fields-- {
		var key []byte
		if key, b, err = pack.ReadMapKeyZC(b); err != nil {
			break
		}
		if string(key) == "op" {
			b, err = pack.ReadString(b, &op)
			continue
		}
		if string(key) == "args" && !pack.IsNil(b) {
			args = b
		}
		if fields > 1 {
			b, err = pack.Skip(b)
		}
	}
	if err != nil {
		return "", nil, &Error{Code: CodeMalformed, Message: `a request is a map with "op" and "args": ` + err.Error()}
	}
	if args == nil {
		args = pack.AppendMapHeader(nil, 0)
	}
	return op, args, nil
}
