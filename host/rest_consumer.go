package host

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/solconnect/solconnect/abi"
	"github.com/solconnect/solconnect/host/internal/engine"
)

// The defaults of RESTConsumerOptions.
const (
	defaultRESTTimeout = 25 * time.Second
	// defaultRESTConcurrency is the most connections that a broker makes to one consumer.
	defaultRESTConcurrency = 50
)

// RESTConsumerOptions say who may post to a [RESTConsumer], and how much. At
// least one way to log in must be set, and a request needs to pass only one.
type RESTConsumerOptions struct {
	// Username and Password allow HTTP Basic.
	Username, Password string
	// Token allows "Authorization: Bearer" with this token.
	Token string
	// Authorize allows the requests for which it returns true: for client
	// certificates, fixed headers or OAuth. It must not read the body.
	Authorize func(*http.Request) bool
	// AllowAnonymous lets in anyone who can reach the port.
	AllowAnonymous bool

	// MaxBodyBytes is 64 MiB by default, and at most.
	MaxBodyBytes int64
	// Timeout bounds a request, from its headers to the handler's return. The
	// default is 25 s, within the 30 s that a broker waits by default.
	Timeout time.Duration
	// Concurrency is how many handlers run at once, 50 by default.
	Concurrency int
	// PropertyNames restores the letter case that net/http takes from header names.
	// A property that matches none of them, ignoring case, is named in lower case.
	PropertyNames []string
}

// Format hides the credentials whatever the verb.
func (o RESTConsumerOptions) Format(f fmt.State, _ rune) {
	fmt.Fprintf(f, "host.RESTConsumerOptions(username %q)", o.Username)
}

// LogValue hides the credentials from log/slog.
func (o RESTConsumerOptions) LogValue() slog.Value { return slog.StringValue(fmt.Sprint(o)) }

// RESTConsumer takes the messages that a broker's REST delivery point posts. It
// is an [http.Handler] that answers 200, which acknowledges the message, only
// after its handler has returned nil. It also hands replies to the requests that
// name it in [RequestOptions].
type RESTConsumer struct {
	host    *Host
	options RESTConsumerOptions
	handler func(context.Context, *RESTDelivery) error
	// logins has a digest of each Authorization that is allowed.
	logins [][sha256.Size]byte
	// reading and handling hold a token for each body in memory and each handler.
	reading, handling chan struct{}
	replies           replyTable
}

// RESTConsumer returns a consumer that gives each message to handler. An error,
// a panic or a timeout makes the broker deliver the message again. A nil handler
// makes a consumer for replies alone.
func (h *Host) RESTConsumer(o RESTConsumerOptions, handler func(context.Context, *RESTDelivery) error) (*RESTConsumer, error) {
	credentials := o.Username != "" || o.Token != "" || o.Authorize != nil
	switch {
	case o.Username == "" && o.Password != "":
		return nil, errors.New("the REST consumer has a Password but no Username")
	case !credentials && !o.AllowAnonymous:
		return nil, errors.New("the REST consumer has no way to log in; set Username and Password, Token or Authorize, or else AllowAnonymous")
	case credentials && o.AllowAnonymous:
		return nil, errors.New("the REST consumer's credentials would never be checked; drop them or AllowAnonymous")
	case o.MaxBodyBytes < 0 || o.MaxBodyBytes > abi.MaxBodyBytes:
		return nil, fmt.Errorf("the REST consumer's MaxBodyBytes is %d; use at most 64 MiB, or 0 for that", o.MaxBodyBytes)
	case o.Timeout < 0 || o.Concurrency < 0:
		return nil, errors.New("the REST consumer's Timeout or Concurrency is negative; use 0 for the default")
	}
	c := &RESTConsumer{host: h, handler: handler, replies: replyTable{prefix: "solconnect-" + rand.Text() + "-", waiting: map[string]*replyWait{}}}
	if o.Username != "" {
		c.logins = append(c.logins, loginDigest("basic", o.Username+":"+o.Password))
	}
	if o.Token != "" {
		c.logins = append(c.logins, loginDigest("bearer", o.Token))
	}
	o.Password, o.Token, o.PropertyNames = "", "", slices.Clone(o.PropertyNames)
	o.MaxBodyBytes, o.Timeout = cmp.Or(o.MaxBodyBytes, abi.MaxBodyBytes), cmp.Or(o.Timeout, defaultRESTTimeout)
	o.Concurrency = cmp.Or(o.Concurrency, defaultRESTConcurrency)
	// More may be read than handled, so that a reply can reach a handler that waits for it.
	c.options, c.handling, c.reading = o, make(chan struct{}, o.Concurrency), make(chan struct{}, o.Concurrency+defaultRESTConcurrency)
	return c, nil
}

// Format names the type whatever the verb, so that printing one shows no secret.
func (c *RESTConsumer) Format(f fmt.State, _ rune) { fmt.Fprint(f, "host.RESTConsumer") }

// loginDigest gives every credential one length, so that comparing two takes the
// same time wherever they differ.
func loginDigest(scheme, credential string) [sha256.Size]byte {
	return sha256.Sum256([]byte(scheme + " " + credential))
}

func (c *RESTConsumer) authorized(r *http.Request) bool {
	scheme, credential, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if scheme, credential = strings.ToLower(scheme), strings.TrimSpace(credential); scheme == "basic" {
		pair, err := base64.StdEncoding.DecodeString(credential)
		if err != nil {
			pair = nil
		}
		// Solace leaves the colon out with the password.
		if credential = string(pair); !strings.Contains(credential, ":") {
			credential += ":"
		}
	}
	given, matches := loginDigest(scheme, credential), 0
	for _, login := range c.logins {
		matches |= subtle.ConstantTimeCompare(given[:], login[:])
	}
	return matches == 1 || c.options.AllowAnonymous || c.options.Authorize != nil && c.options.Authorize(r)
}

// Serve answers on l, which it closes, until ctx ends or the host closes. When ctx
// ends it lets running handlers finish and returns nil. For TLS, pass a listener
// from [crypto/tls.NewListener].
func (c *RESTConsumer) Serve(ctx context.Context, l net.Listener) error {
	ctx, done, err := c.host.operation(ctx)
	if err != nil {
		return errors.Join(err, l.Close())
	}
	defer done()
	server := &http.Server{
		Handler: c, MaxHeaderBytes: abi.MaxRESTHeadBytes, ErrorLog: slog.NewLogLogger(c.host.log.Handler(), slog.LevelWarn),
		ReadTimeout: c.options.Timeout, WriteTimeout: 2 * c.options.Timeout, IdleTimeout: 5 * time.Minute,
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(l) }()
	select {
	case err := <-failed:
		return errors.Join(fmt.Errorf("the REST consumer on %s: %w", l.Addr(), err), server.Close())
	case <-ctx.Done():
	}
	drain, cancel := context.WithTimeout(context.WithoutCancel(ctx), c.options.Timeout)
	defer cancel()
	defer context.AfterFunc(c.host.life, func() { time.AfterFunc(restCloseGrace, cancel) })()
	if server.Shutdown(drain) != nil {
		_ = server.Close() // whatever is unanswered, the broker delivers again
	}
	<-failed
	if cause := context.Cause(ctx); errors.Is(cause, ErrClosed) {
		return cause
	}
	return nil
}

// ServeHTTP implements [http.Handler].
func (c *RESTConsumer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	status, err := c.serve(w, r)
	if err == nil {
		return
	}
	c.host.log.Warn("a REST delivery was not acknowledged", "from", r.RemoteAddr, "status", status, "error", err.Error())
	// The handler's error is for the log: the peer is told no more than the status.
	text := http.StatusText(status)
	if status < http.StatusInternalServerError {
		text = err.Error()
		w.Header().Set("Connection", "close") // spares reading the body
	}
	http.Error(w, text, status)
}

// serve writes the response, unless it returns an error with the status for it.
func (c *RESTConsumer) serve(w http.ResponseWriter, r *http.Request) (int, error) {
	if !c.authorized(r) {
		w.Header().Set("WWW-Authenticate", `Basic realm="solconnect", Bearer`)
		return http.StatusUnauthorized, errors.New("the credentials are missing or wrong")
	}
	if r.Method != http.MethodPost && r.Method != http.MethodPut {
		w.Header().Set("Allow", "POST, PUT")
		return http.StatusMethodNotAllowed, errors.New("a delivery is a POST or a PUT")
	}
	ctx, done, err := c.host.operation(r.Context())
	if err != nil {
		return http.StatusServiceUnavailable, err
	}
	defer done()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer c.host.clock.AfterFunc(c.options.Timeout, func() {
		cancel(fmt.Errorf("the REST consumer's timeout of %v ran out: %w", c.options.Timeout, context.DeadlineExceeded))
	})()

	if err := acquire(ctx, c.reading); err != nil {
		return http.StatusServiceUnavailable, err
	}
	defer func() { <-c.reading }()
	d, status, err := c.read(ctx, w, r)
	if err != nil {
		return status, err
	}
	if !c.takeReply(d) {
		if status, err := c.handle(ctx, d); err != nil {
			return status, err
		}
	}
	d.respond(w)
	return http.StatusOK, nil
}

func acquire(ctx context.Context, slots chan<- struct{}) error {
	select {
	case slots <- struct{}{}:
		return nil
	case <-ctx.Done():
		return fmt.Errorf("every handler stayed busy: %w", context.Cause(ctx))
	}
}

func (c *RESTConsumer) read(ctx context.Context, w http.ResponseWriter, r *http.Request) (*RESTDelivery, int, error) {
	args, size := abi.FromRESTRequest{CaseLost: true, PropertyNames: c.options.PropertyNames}, 0
	for name, values := range r.Header {
		if strings.HasPrefix(strings.ToLower(name), "solace-") || strings.HasPrefix(name, "Content-") {
			for _, value := range values {
				args.Headers, size = append(args.Headers, abi.Pair{Name: name, Value: value}), size+len(name)+len(value)
			}
		}
	}
	if size > abi.MaxRESTHeadBytes {
		return nil, http.StatusRequestHeaderFieldsTooLarge, fmt.Errorf("the headers are over the limit of %d KiB", abi.MaxRESTHeadBytes>>10)
	}

	var body []byte
	var err error = &http.MaxBytesError{}
	if r.ContentLength <= c.options.MaxBodyBytes {
		body, err = readBody(ctx, w, http.MaxBytesReader(w, r.Body, c.options.MaxBodyBytes))
	}
	if _, large := errors.AsType[*http.MaxBytesError](err); large {
		return nil, http.StatusRequestEntityTooLarge, errors.New("the body is over the limit of " + strconv.FormatInt(c.options.MaxBodyBytes, 10) + " bytes")
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return nil, http.StatusRequestTimeout, errors.New("the body did not arrive in time")
	}
	if err != nil {
		return nil, http.StatusBadRequest, fmt.Errorf("the body did not arrive whole: %w", err)
	}

	args.BodyLength, args.InvalidUTF8 = int64(len(body)), !utf8.Valid(body)
	var received abi.FromRESTResult
	if err := engine.Call(c.host.engine, abi.OpFromREST, &args, &received); err != nil {
		return nil, http.StatusInternalServerError, err
	}
	c.host.warn(received.Warnings)
	return &RESTDelivery{Message: messageFromABI(&received.Message, body), Path: r.URL.Path, WantsReply: received.WantsReply, host: c.host}, 0, nil
}

// readBody stops when ctx ends, even on a server that has no timeouts of its own.
func readBody(ctx context.Context, w http.ResponseWriter, body io.Reader) ([]byte, error) {
	interrupted := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		defer close(interrupted)
		_ = http.NewResponseController(w).SetReadDeadline(time.Unix(1, 0)) // a wrapped writer may lack deadlines
	})
	data, err := io.ReadAll(body)
	if !stop() {
		<-interrupted // w must not be used once the handler has returned
		return nil, os.ErrDeadlineExceeded
	}
	return data, err
}

// handle runs the handler apart, so that one that hangs still gets the broker its
// answer. It keeps its slot until it returns.
func (c *RESTConsumer) handle(ctx context.Context, d *RESTDelivery) (int, error) {
	if c.handler == nil {
		return http.StatusNotFound, errors.New("this consumer takes only replies, and the message has no correlation ID")
	}
	if err := acquire(ctx, c.handling); err != nil {
		return http.StatusServiceUnavailable, err
	}
	c.host.running.Add(1) // safe without the lock, because serve holds an operation
	result := make(chan error, 1)
	go func() {
		err := errors.New("the handler ended its goroutine")
		defer func() {
			if p := recover(); p != nil {
				err = fmt.Errorf("the handler panicked: %v\n%s", p, debug.Stack())
			}
			<-c.handling
			result <- err
			c.host.running.Done()
		}()
		err = c.handler(ctx, d)
	}()
	select {
	case err := <-result:
		if err == nil || ctx.Err() == nil {
			return http.StatusInternalServerError, err
		}
	case <-ctx.Done():
	}
	return http.StatusServiceUnavailable, context.Cause(ctx)
}
