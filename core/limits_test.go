package core_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/solconnect/solconnect/abi"
	"github.com/solconnect/solconnect/core/internal/message"
	"github.com/solconnect/solconnect/core/internal/oauth"
	"github.com/solconnect/solconnect/core/internal/rest"
)

func TestALimitIsReachedAndOneMoreIsRefusedByName(t *testing.T) {
	text := func(n int) string { return strings.Repeat("a", n) }
	first := func(failures []abi.Failure, err error) error {
		if len(failures) > 0 {
			return &failures[0].Error
		}
		return err
	}
	overAMQP := func(m abi.Message) error {
		out, err := message.ToAMQP(&abi.ToAMQPRequest{Mode: abi.ModePersistent, Destination: "queue://q", Messages: []abi.Message{m}})
		return first(out.Failures, err)
	}
	overREST := func(m abi.Message) error {
		out, err := message.ToREST(&abi.ToRESTRequest{Mode: abi.ModePersistent, Destination: "queue://q", Messages: []abi.Message{m}})
		return first(out.Failures, err)
	}
	receive := func(in abi.PlanReceiveRequest) error {
		_, err := message.PlanReceive(&in)
		return err
	}
	login := func(in abi.RESTLoginRequest) error {
		_, err := rest.Login(&in)
		return err
	}

	for _, c := range []struct {
		field string
		limit int
		says  string
		try   func(n int) error
	}{
		{"body", 64 << 20, "64 MiB", func(n int) error { return overAMQP(abi.Message{BodyLength: int64(n)}) }},
		{"body", 64 << 20, "64 MiB", func(n int) error { return overREST(abi.Message{BodyLength: int64(n)}) }},
		{"priority", 255, "255", func(n int) error { return overAMQP(abi.Message{Priority: new(int64(n))}) }},
		{"partition_key", 255, "255", func(n int) error { return overAMQP(abi.Message{PartitionKey: text(n)}) }},
		{"reply_to", 1024, "1024", func(n int) error { return overAMQP(abi.Message{ReplyTo: text(n)}) }},
		{"destination", 200, "200", func(n int) error { return overREST(abi.Message{Destination: "queue://" + text(n)}) }},
		{"destination", 250, "250", func(n int) error { return overREST(abi.Message{Destination: "topic://" + text(n)}) }},
		{"reply_to", 250, "250", func(n int) error { return overREST(abi.Message{ReplyTo: "topic://" + text(n)}) }},
		{"message_id", 2023, "2023", func(n int) error { return overREST(abi.Message{MessageID: text(n)}) }},
		{"correlation_id", 2023, "2023", func(n int) error { return overREST(abi.Message{CorrelationID: text(n)}) }},
		{"content_encoding", 252, "252", func(n int) error { return overREST(abi.Message{ContentEncoding: text(n)}) }},
		{"batch_size", 1000, "1000", func(n int) error { return receive(abi.PlanReceiveRequest{Queue: "q", BatchSize: n}) }},
		{"concurrency", 1000, "1000", func(n int) error { return receive(abi.PlanReceiveRequest{Queue: "q", Concurrency: n}) }},
		{"endpoint", 200, "200", func(n int) error { return receive(abi.PlanReceiveRequest{Topics: []string{"t"}, Endpoint: text(n)}) }},
		{"topics", 250, "250", func(n int) error { return receive(abi.PlanReceiveRequest{Topics: []string{text(n)}}) }},
		{"client_name", 160, "160", func(n int) error { return login(abi.RESTLoginRequest{Source: abi.AuthNone, ClientName: text(n)}) }},
		{"description", 254, "254", func(n int) error { return login(abi.RESTLoginRequest{Source: abi.AuthNone, Description: text(n)}) }},
		{"token", 64 << 10, "65536", func(n int) error {
			return login(abi.RESTLoginRequest{Source: abi.AuthOAuthAccessToken, Token: text(n)})
		}},
		{"ttl_ms", 0, "4294967295", func(n int) error { return overAMQP(abi.Message{TTLMs: 4_294_967_295 + int64(n)}) }},
		{"lifetime_ms", 0, "ten years", func(n int) error {
			_, err := oauth.Schedule(&abi.ScheduleRequest{Count: 1, LifetimeMs: 3650*24*3_600_000 + int64(n)})
			return err
		}},
	} {
		if err := c.try(c.limit); err != nil {
			t.Errorf("%s at its limit: %v", c.field, err)
		}
		err := c.try(c.limit + 1)
		if refusal, ok := errors.AsType[*abi.Error](err); !ok || !strings.HasPrefix(refusal.Field, c.field) || !strings.Contains(refusal.Message, c.says) {
			t.Errorf("%s past its limit gives %#v, want a refusal that says %s", c.field, err, c.says)
		}
	}
}
