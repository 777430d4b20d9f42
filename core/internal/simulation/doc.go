// Package simulation holds only tests. They run the session, retry and token
// machines together, on a virtual clock, among brokers and a token server that
// fail at random. One seed decides everything, so any run can be replayed.
//
// Sessions, connectors, publishers and token sources here follow their namesakes
// in host/internal call for call. A change in how the host drives a machine
// belongs here too.
package simulation
