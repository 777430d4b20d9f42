package main

import (
	"encoding/csv"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/solconnect/solconnect/host/devbroker"
)

const queueSettingsHelp = `  subscribe=TOPIC      attract messages published to TOPIC (repeatable)
  exclusive            deliver to one consumer at a time
  max-redeliveries=N   then the message is dead (default: no limit)
  dmq=NAME             the dead message queue (default #DEAD_MSG_QUEUE, if it exists)
  respect-ttl          let messages expire
  max-ttl=TIME         the longest life of a message; implies respect-ttl
  delay=TIME           keep each message from consumers for this long
  max-depth=N          refuse messages beyond N
  quota=BYTES          refuse messages beyond BYTES in all (default 1 GiB)
  max-size=BYTES       refuse a larger message (default 10000000)
  discard              accept messages and keep none`

// parseQueue reads NAME,SETTING,... as one CSV record, so that a name or a topic
// with a comma can be quoted.
func parseQueue(spec string) (devbroker.Queue, error) {
	reader := csv.NewReader(strings.NewReader(spec))
	reader.TrimLeadingSpace = true
	fields, err := reader.Read()
	if err != nil || fields[0] == "" {
		return devbroker.Queue{}, usagef("--queue takes NAME or NAME,SETTING,..., not %q", spec)
	}
	q := devbroker.Queue{Name: strings.TrimPrefix(fields[0], "queue://")}
	for _, field := range fields[1:] {
		if err := setQueue(&q, field); err != nil {
			return q, usagef("--queue %s: %q: %w", q.Name, field, err)
		}
	}
	return q, nil
}

func setQueue(q *devbroker.Queue, field string) (err error) {
	key, value, valued := strings.Cut(field, "=")
	key = strings.ToLower(strings.TrimSpace(key))
	switches := map[string]*bool{"exclusive": &q.Exclusive, "respect-ttl": &q.RespectTTL, "discard": &q.Discard}
	counts := map[string]*int{"max-redeliveries": &q.MaxRedeliveries, "max-depth": &q.MaxDepth, "quota": &q.Quota, "max-size": &q.MaxMessageSize}
	times := map[string]*time.Duration{"max-ttl": &q.MaxTTL, "delay": &q.DeliveryDelay}
	switch {
	case switches[key] != nil && !valued:
		*switches[key] = true
	case switches[key] != nil:
		if *switches[key], err = strconv.ParseBool(value); err != nil {
			return errors.New("give true or false")
		}
	case counts[key] != nil:
		return (*count)(counts[key]).Set(value)
	case times[key] != nil:
		q.RespectTTL = q.RespectTTL || key == "max-ttl"
		return (*duration)(times[key]).Set(value)
	case key == "subscribe" && value != "":
		q.Subscriptions = append(q.Subscriptions, value)
	case key == "dmq" && value != "":
		q.DeadMessageQueue = value
	default:
		return errors.New("that is not a setting with its value; for another queue, repeat --queue")
	}
	return nil
}
