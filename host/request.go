package host

import "time"

// RequestOptions say where a request goes and how long its reply may take.
type RequestOptions struct {
	// To is the destination, if the message has none of its own.
	To string
	// Mode is Persistent when empty.
	Mode Mode
	// Timeout bounds the whole exchange. Zero leaves that to the context.
	Timeout time.Duration
}
