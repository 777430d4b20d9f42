package host

import (
	"github.com/solconnect/solconnect/abi"
)

// RESTError is why a document that was to be posted over REST did not succeed.
type RESTError struct {
	// Code is one of the CodeREST constants of package abi, such as "queue_not_found".
	Code string
	// Status is the HTTP status, or 0 if no response came.
	Status int
	// Reason and Detail are the broker's own words, from its XML error.
	Reason, Detail string

	message string
	cause   error
}

func (e *RESTError) Error() string { return e.message }

// Unwrap returns the failure that kept a response from coming.
func (e *RESTError) Unwrap() error { return e.cause }

func restFailure(e *abi.RESTError, broker, path string, cause error) error {
	if e.Code == abi.CodeRESTReplyTimeout {
		cause = ErrNoReply
	}
	message := e.Message
	if e.Code != abi.CodeRESTUnreachable {
		message = "POST " + path + " at " + broker + ": " + message
	}
	return &RESTError{Code: e.Code, Status: e.Status, Reason: e.Reason, Detail: e.Detail, message: message, cause: cause}
}
