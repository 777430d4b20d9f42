package tokens

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/solconnect/solconnect/abi"
	"github.com/solconnect/solconnect/host/internal/dial"
	"github.com/solconnect/solconnect/host/internal/engine"
)

const (
	// fetchTimeout bounds one request, or one call of the embedder's source.
	fetchTimeout = 30 * time.Second
	// rotationGrace is how long Close lets a refresh run: the provider may have
	// spent the old refresh token, and its reply has the only copy of the new.
	rotationGrace = 5 * time.Second
)

var (
	errTimeout  = fmt.Errorf("no answer within %v", fetchTimeout)
	errTooLarge = fmt.Errorf("its reply is over the limit of %d MiB", abi.MaxTokenReplyBytes>>20)
)

// server is a token server. As a fetcher it uses the client credentials grant.
type server struct {
	*Registry
	oauth     abi.OAuth
	secrets   abi.Secrets
	transport *http.Transport
}

func newServer(r *Registry, c Credential) *server {
	purpose := dial.ForCustomOAuth
	if c.Auth.Source == abi.AuthOAuthStandard {
		purpose = dial.ForStandardOAuth
	}
	s := &server{Registry: r, oauth: *c.Auth.OAuth, transport: c.Dialer.Transport(purpose)}
	s.secrets = abi.Secrets{ClientSecret: c.Secrets.ClientSecret, AccessToken: c.Secrets.AccessToken}
	// Requests are minutes apart, and net/http may repeat one on a stale connection.
	s.transport.DisableKeepAlives = true
	return s
}

func (s *server) fetch(ctx context.Context, _ string) (issued, *Error) {
	token, _, err := s.exchange(ctx, abi.TokenExchange{OAuth: s.oauth, Secrets: s.secrets})
	return token, err
}

// refresh spends a refresh token. It returns the successor, if there is one,
// even with an error.
func (s *server) refresh(ctx context.Context, refreshToken string) (issued, string, *Error) {
	if ctx.Err() != nil {
		return issued{}, "", failure(context.Cause(ctx), true)
	}
	patient, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	defer cancel(nil)
	defer context.AfterFunc(ctx, func() {
		select {
		case <-time.After(rotationGrace):
			cancel(context.Cause(ctx))
		case <-patient.Done():
		}
	})()
	in := abi.TokenExchange{OAuth: s.oauth, Secrets: s.secrets}
	in.Secrets.RefreshToken = refreshToken
	token, next, err := s.exchange(patient, in)
	if next == refreshToken {
		next = ""
	}
	return token, next, err
}

// exchange makes exactly one request, and returns the access and refresh tokens.
func (s *server) exchange(ctx context.Context, in abi.TokenExchange) (issued, string, *Error) {
	var request abi.TokenRequest
	if err := engine.Call(s.engine, abi.OpOAuthRequest, &in, &request); err != nil {
		return issued{}, "", failure(err, true)
	}
	askedAt := s.clock.Now()
	var response abi.TokenResponse
	err := s.post(ctx, request, &in)
	if err == nil {
		err = engine.Call(s.engine, abi.OpOAuthResponse, &in, &response)
	}
	if refusal, ok := errors.AsType[*abi.Error](err); ok && refusal.Code == abi.CodeTooLarge {
		err = errTooLarge
	}
	switch {
	case err != nil:
		return issued{}, "", failure(fmt.Errorf("the token server%s: %w%s", at(request.URL), err, s.via()), dial.Fatal(err))
	case response.Failure != nil:
		response.Failure.Message += s.via()
		return issued{}, response.RefreshToken, &Error{TokenFailure: *response.Failure}
	}
	return issued{value: response.AccessToken, askedAtMs: askedAt.UnixMilli(), lifetimeMs: response.LifetimeMs}, response.RefreshToken, nil
}

func at(address string) string {
	if u, err := url.Parse(address); err == nil {
		return " at " + u.Host
	}
	return ""
}

// via names a proxy that forwards the request, whose answers look like the server's.
func (s *server) via() string {
	if u, err := url.Parse(s.oauth.TokenURL); err == nil {
		if proxy, _ := s.transport.Proxy(&http.Request{URL: u}); proxy != nil {
			return " (the request went through the proxy " + proxy.Host + ", which may be what failed)"
		}
	}
	return ""
}

// post sends request, and puts the status and body of the reply in exchange.
func (s *server) post(ctx context.Context, request abi.TokenRequest, exchange *abi.TokenExchange) error {
	// This Config lets grant_type be replaced, and unlike oauth2.Config it can
	// send a scope, resource and audience with a refresh token.
	config := clientcredentials.Config{
		ClientID: s.oauth.ClientID, ClientSecret: s.secrets.ClientSecret, TokenURL: request.URL,
		EndpointParams: url.Values{}, AuthStyle: oauth2.AuthStyleInHeader,
	}
	if request.AuthStyle == abi.AuthStyleBody {
		config.AuthStyle = oauth2.AuthStyleInParams
	}
	for _, p := range request.Params {
		config.EndpointParams.Set(p.Name, p.Value)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, fetchTimeout, errTimeout)
	defer cancel()
	defer s.transport.CloseIdleConnections() // which also ends a dial that ctx gave up on
	_, err := config.Token(context.WithValue(ctx, oauth2.HTTPClient, &http.Client{Transport: capture{s.transport, exchange}}))
	switch {
	case errors.Is(err, errCaptured):
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	}
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		return wrapped.Err // the wrapper quotes the URL, whose query may hold a key
	}
	return err
}

var errCaptured = errors.New("the reply is for the core")

// capture keeps the reply from x/oauth2, which fails on replies that real
// providers give (expires_in of 3599.0, JSON labelled as text) and quotes
// their bodies in errors. No redirect is followed, as the client sees none.
type capture struct {
	transport http.RoundTripper
	into      *abi.TokenExchange
}

func (c capture) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Accept", "application/json")
	reply, err := c.transport.RoundTrip(r)
	if err != nil {
		return nil, unquoted(err)
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(io.LimitReader(reply.Body, abi.MaxTokenReplyBytes+1))
	switch {
	case err != nil && reply.StatusCode < http.StatusBadRequest: // proxies cut their refusals short
		return nil, fmt.Errorf("reading its reply: %w", unquoted(err))
	case len(body) > abi.MaxTokenReplyBytes:
		return nil, errTooLarge
	}
	c.into.Status, c.into.Body = reply.StatusCode, body
	return nil, errCaptured
}

// unquoted drops the bytes that net/http quotes from a malformed reply, which
// could be an echo of the request.
func unquoted(err error) error {
	if _, dialling := errors.AsType[*dial.Error](err); !dialling && strings.Contains(err.Error(), `"`) {
		return errors.New("its reply is not valid HTTP; check whether the token URL should start with http:// or https://")
	}
	return err
}
