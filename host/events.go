package host

import (
	"time"

	"github.com/solconnect/solconnect/host/internal/monitor"
)

// Event is something that happened to a connection. Each goes to the logger and
// to the function given to [WithEvents].
type Event struct {
	Kind EventKind
	Time time.Time
	// For is "send", "request", "get", or the name of a listener.
	For string
	// Broker is the host and port.
	Broker string
	// Err is the cause, where something went wrong.
	Err error
}

// EventKind says what an [Event] is about.
type EventKind string

// The kinds of [Event].
const (
	EventConnected     EventKind = monitor.Connected     // a first connection was made
	EventConnectFailed EventKind = monitor.ConnectFailed // one attempt failed
	EventDisconnected  EventKind = monitor.Disconnected  // a connection was lost
	EventReconnected   EventKind = monitor.Reconnected   // a lost connection was replaced
	EventGaveUp        EventKind = monitor.GaveUp        // the retries ran out
	EventRenewed       EventKind = monitor.Renewed       // work moved to a connection with a newer token
	EventClosed        EventKind = monitor.Closed        // a connection was no longer needed
	EventLinkClosed    EventKind = monitor.LinkClosed    // the broker closed a link that documents were sent on
	EventListening     EventKind = monitor.Listening     // a listener's links are attached
	EventGap           EventKind = monitor.Gap           // a topic listener may have missed messages
)
