package message

import (
	"cmp"
	"strconv"

	"github.com/solconnect/solconnect/abi"
)

// The limits of a message over REST.
const (
	maxRESTProperties = 96
	maxRESTIDBytes    = 2023
	// maxRESTContentBytes bounds a content type and a content encoding.
	maxRESTContentBytes = 252
	// maxRESTPropertyBytes bounds the headers that carry the properties.
	maxRESTPropertyBytes = 128 << 10
)

// The parts of Solace's REST encoding.
const (
	queuePath = "/QUEUE/"
	topicPath = "/TOPIC/"

	headerMode          = "Solace-Delivery-Mode"
	headerMessageID     = "Solace-Message-ID"
	headerCorrelationID = "Solace-Correlation-ID"
	headerReplyTo       = "Solace-Reply-To-Destination"
	headerReplyWait     = "Solace-Reply-Wait-Time-In-ms"
	headerTTL           = "Solace-Time-To-Live-In-ms"
	headerDMQEligible   = "Solace-DMQ-Eligible"
	headerTimestamp     = "Solace-Timestamp"
	headerProperty      = "Solace-User-Property-"
	headerWarning       = "Solace-Warning"
	headerType          = "Content-Type"
	headerEncoding      = "Content-Encoding"

	// maxReplyToBytes counts the name, after queuePath or topicPath.
	maxReplyToBytes = 250
	// plainText is how REST marks as text a body that has no content type.
	plainText = "text/plain; charset=utf-8"
)

// ToREST is the operation that builds the HTTP requests for a batch of messages.
func ToREST(in *abi.ToRESTRequest) (abi.ToRESTResult, error) {
	out := abi.ToRESTResult{Method: "POST", Outcome: abi.OutcomeAccepted, Headers: []abi.Pair{{Name: headerMode, Value: abi.ModePersistent}}}
	switch in.Mode {
	case abi.ModePersistent, abi.ModeTransacted:
	case abi.ModeDirect:
		out.Outcome, out.Headers[0].Value = abi.OutcomeWritten, abi.ModeDirect
	default:
		return abi.ToRESTResult{}, fieldError(abi.CodeInvalidArgument, "mode", "is %.64q; use direct, persistent or transacted", in.Mode)
	}
	switch {
	case in.ReplyWaitMs > 0:
		out.Headers = append(out.Headers, abi.Pair{Name: headerReplyWait, Value: strconv.FormatInt(in.ReplyWaitMs, 10)})
	case in.ReplyWaitMs < 0:
		out.Headers = append(out.Headers, abi.Pair{Name: headerReplyWait, Value: "FOREVER"})
	}

	p := posting{request: in}
	out.Requests = make([]abi.RESTRequest, len(in.Messages))
	for i := range in.Messages {
		if refusal := p.toREST(i, &out.Requests[i]); refusal != nil {
			out.Requests[i] = abi.RESTRequest{}
			out.Failures = append(out.Failures, abi.Failure{Index: i, Error: *refusal})
		}
	}
	out.Warnings = p.warnings
	return out, nil
}

// RESTReply is the operation that builds the response that carries a reply.
func RESTReply(in *abi.RESTReplyRequest) (abi.RESTReply, error) {
	m := &in.Reply
	// The broker knows which request a response answers, so an ID that no header can
	// hold need not make the request unanswerable.
	if id := cmp.Or(in.CorrelationID, in.MessageID); m.CorrelationID == "" && HeaderFault(id, maxRESTIDBytes) == "" {
		m.CorrelationID = id
	}
	if refusal := checkMessage(m); refusal != nil {
		return abi.RESTReply{}, refusal
	}
	var p posting
	if m.Destination != "" {
		p.warnings.add(abi.CodeFieldNotCarried, "destination", "of a reply is not used: the broker sends it where the request asked", "Leave it unset.")
	}
	headers, refusal := p.headers(m)
	if refusal != nil {
		return abi.RESTReply{}, refusal
	}
	return abi.RESTReply{Status: 200, Headers: headers, Warnings: p.warnings}, nil
}

// posting maps the messages of one batch.
type posting struct {
	request  *abi.ToRESTRequest
	warnings warnings
	// all holds the headers of the whole batch, to spare an allocation for each.
	all []abi.Pair
	// Most batches have one destination, which is then checked once.
	lastDestination, lastPath string
}

func (p *posting) toREST(i int, r *abi.RESTRequest) (refusal *abi.Error) {
	in, m := p.request, &p.request.Messages[i]
	if refusal = checkMessage(m); refusal != nil {
		return refusal
	}
	if m.ReplyTo != "" && in.ReplyWaitMs != 0 {
		return fieldError(abi.CodeNotOverREST, "reply_to", "cannot be set on a request that waits for its reply, because the broker then chooses it; leave it out")
	}
	if r.Path, refusal = p.path(cmp.Or(m.Destination, in.Destination)); refusal != nil {
		return refusal
	}
	if in.Mode != abi.ModeDirect {
		if m.MessageID == "" && in.IDPrefix != "" {
			m.MessageID = in.IDPrefix + strconv.FormatInt(in.FirstID+int64(i), 10)
		}
		// REST's default is false, and AMQP's only value is true.
		if m.DMQEligible == nil {
			m.DMQEligible = new(true)
		}
	}
	m.TimestampMs, _ = timesOf(m, in.Mapping, in.NowMs)
	r.MessageID = m.MessageID
	r.Headers, refusal = p.headers(m)
	return refusal
}

// headers maps a message that checkMessage has passed.
func (p *posting) headers(m *abi.Message) ([]abi.Pair, *abi.Error) {
	if p.all == nil {
		p.all = make([]abi.Pair, 0, 4+len(m.Properties))
	}
	h := p.all
	contentType := m.ContentType
	if m.Text && contentType == "" {
		contentType = plainText
	}
	for _, f := range [...]struct {
		header, field, value string
		limit                int
	}{
		{headerMessageID, "message_id", m.MessageID, maxRESTIDBytes},
		{headerCorrelationID, "correlation_id", m.CorrelationID, maxRESTIDBytes},
		{headerType, "content_type", contentType, maxRESTContentBytes},
		{headerEncoding, "content_encoding", m.ContentEncoding, maxRESTContentBytes},
	} {
		if f.value == "" {
			continue
		}
		if fault := HeaderFault(f.value, f.limit); fault != "" {
			return nil, fieldError(abi.CodeNotOverREST, f.field, "%.64q %s; change it, or send over AMQP", f.value, fault)
		}
		h = append(h, abi.Pair{Name: f.header, Value: f.value})
	}
	if m.ReplyTo != "" {
		value, refusal := replyToHeader(m.ReplyTo)
		if refusal != nil {
			return nil, refusal
		}
		h = append(h, abi.Pair{Name: headerReplyTo, Value: value})
	}
	if m.TTLMs > 0 {
		h = append(h, abi.Pair{Name: headerTTL, Value: strconv.FormatInt(m.TTLMs, 10)})
	}
	if m.DMQEligible != nil {
		h = append(h, abi.Pair{Name: headerDMQEligible, Value: strconv.FormatBool(*m.DMQEligible)})
	}
	if m.TimestampMs != 0 {
		h = append(h, abi.Pair{Name: headerTimestamp, Value: strconv.FormatInt(m.TimestampMs, 10)})
	}
	if len(m.Properties) > 0 || m.PartitionKey != "" {
		var refusal *abi.Error
		if h, refusal = appendProperties(h, m); refusal != nil {
			return nil, refusal
		}
	}
	p.warnNotCarried(m)
	first := len(p.all)
	if p.all = h; len(h) == first {
		return nil, nil
	}
	return h[first:], nil
}

func (p *posting) warnNotCarried(m *abi.Message) {
	const fault, fix = "is not sent: REST has no header for it", "Put the value in a user property, or send over AMQP."
	p.warnings.smfOnly(m)
	if m.Priority != nil {
		p.warnings.add(abi.CodeFieldNotCarried, "priority", fault, fix)
	}
	if m.MessageType != "" {
		p.warnings.add(abi.CodeFieldNotCarried, "message_type", fault, fix)
	}
	if m.ExpirationMs != 0 {
		p.warnings.add(abi.CodeFieldNotCarried, "expiration_ms", fault, fix)
	}
	if m.Text && (m.ContentEncoding != "" || m.ContentType != "" && !isTextType(m.ContentType)) {
		p.warnings.add(abi.CodeFieldNotCarried, "text", "is not kept: over REST the content type and encoding decide, and these make the body bytes",
			"Use a content type such as text/plain or application/json, with no content encoding.")
	}
}
