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
	// Replies makes a request over REST asynchronous: it is posted one way, and the
	// broker posts the reply to this consumer by way of the message's ReplyTo.
	// Without it, the broker holds the response until the reply comes.
	Replies *RESTConsumer
}
