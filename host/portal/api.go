package portal

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/solconnect/solconnect/host"
	"github.com/solconnect/solconnect/host/internal/bridge"
	"github.com/solconnect/solconnect/host/internal/clock"
	"github.com/solconnect/solconnect/host/internal/dial"
)

const (
	// pageSize is the most that the portal allows.
	pageSize       = 100
	maxPages       = 10_000
	maxReplyBytes  = 16 << 20
	requestTimeout = time.Minute

	firstWait, longestWait = time.Second, time.Minute
	// The portal counts requests over a rolling five minutes, so a 429 can last that long.
	rateLimitPatience = 6 * time.Minute
	outagePatience    = 10 * time.Second
)

// Error is a request that the portal refused.
type Error struct {
	// Status is the HTTP status: 401 for a bad token, 403 for one that lacks permission.
	Status int
	// Message is the portal's own, and ID the reference that Solace's support asks for.
	Message, ID string

	address string
}

func (e *Error) Error() string {
	text := fmt.Sprintf("Event Portal answered %d %s for %s", e.Status, http.StatusText(e.Status), e.address)
	if e.Message != "" {
		text += fmt.Sprintf(": %.300q", e.Message)
	}
	if e.ID != "" {
		text += fmt.Sprintf(" (error ID %.64q)", e.ID)
	}
	switch {
	case e.Status == http.StatusUnauthorized:
		text += "; event_portal.api_token is wrong, revoked, or from another region than this address"
	case e.Status == http.StatusForbidden:
		text += "; the token needs Read under the Event Portal permissions (event_designer:access)"
	case e.Status == http.StatusNotFound || e.Status == http.StatusGone:
		text += "; check event_portal.base_url, and event_portal.api_version (Solace has withdrawn version 1)"
	case e.Status == http.StatusTooManyRequests:
		text += "; the rate limit outlasts the time that solconnect waits, so try later"
	case e.Status/100 == 3:
		text += "; a redirect is not followed, because it would carry the token, so set event_portal.base_url to the API's own address"
	}
	return text
}

type api struct {
	client *http.Client
	base   string
	// token is a function so that printing a Client cannot show it.
	token func() string
	clock clock.Clock
	log   *slog.Logger
}

func newAPI(h *host.Host, baseURL, token string, dialer *dial.Dialer) *api {
	a := &api{base: strings.TrimRight(baseURL, "/"), token: func() string { return token }}
	_, a.clock, a.log = bridge.Parts(h)
	a.client = &http.Client{
		Transport: dialer.Transport(dial.ForEventPortal), Timeout: requestTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return a
}

// get returns the body of a successful reply, waiting out rate limits and brief outages.
func (a *api) get(ctx context.Context, resource string, query url.Values) ([]byte, error) {
	for backoff, waited := firstWait, time.Duration(0); ; backoff = min(2*backoff, longestWait) {
		body, retryAfter, err := a.getOnce(ctx, resource, query)
		refusal, refused := errors.AsType[*Error](err)
		if !refused {
			return body, err
		}
		var patience time.Duration
		switch refusal.Status {
		case http.StatusTooManyRequests:
			patience = rateLimitPatience
		case http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
			patience = outagePatience
		}
		wait := max(backoff, retryAfter)
		if wait > patience-waited {
			return nil, err
		}
		waited += wait
		a.log.Warn("Event Portal is busy; waiting", "status", refusal.Status, "wait", wait)
		if err := clock.Sleep(ctx, a.clock, wait); err != nil {
			return nil, err
		}
	}
}

func (a *api) getOnce(ctx context.Context, resource string, query url.Values) (body []byte, retryAfter time.Duration, err error) {
	address := a.base + resource
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address+"?"+query.Encode(), nil)
	if err != nil {
		return nil, 0, err
	}
	request.Header.Set("Authorization", "Bearer "+a.token())
	request.Header.Set("Accept", "application/json")
	response, err := a.client.Do(request)
	if err == nil {
		defer response.Body.Close()
		body, err = io.ReadAll(io.LimitReader(response.Body, maxReplyBytes+1))
	}
	if failure, ok := errors.AsType[*url.Error](err); ok {
		err = failure.Err // without the query, which may be a hundred IDs long
	}
	switch {
	case err != nil && strings.Contains(err.Error(), a.token()):
		// net/http quotes a reply that it cannot parse.
		return nil, 0, fmt.Errorf("reading %s: %s", address, a.hideToken(err.Error()))
	case err != nil:
		return nil, 0, fmt.Errorf("reading %s: %w", address, err)
	case response.StatusCode != http.StatusOK:
		var told struct{ Message, ErrorID string }
		_ = json.Unmarshal(body, &told) // a proxy's page has neither
		return nil, a.retryAfter(response.Header.Get("Retry-After")),
			&Error{Status: response.StatusCode, Message: a.hideToken(told.Message), ID: a.hideToken(told.ErrorID), address: address}
	case len(body) > maxReplyBytes:
		return nil, 0, fmt.Errorf("the reply from %s is over the limit of 16 MiB; ask for one domain or one event at a time", address)
	}
	return body, 0, nil
}

func (a *api) hideToken(text string) string { return strings.ReplaceAll(text, a.token(), "[token]") }

func (a *api) retryAfter(header string) time.Duration {
	if seconds, err := strconv.ParseUint(header, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if at, err := http.ParseTime(header); err == nil {
		return at.Sub(a.clock.Now())
	}
	return 0
}

// object is part of everything that the portal lists.
type object struct {
	ID string `json:"id"`
}

func (o object) id() string { return o.ID }

type identified interface{ id() string }

type page[T any] struct {
	Data *[]T `json:"data"`
	Meta struct {
		Pagination struct {
			NextPage int `json:"nextPage"`
		} `json:"pagination"`
	} `json:"meta"`
}

// list reads every page of a resource. Filters with an empty value are left out.
func list[T identified](ctx context.Context, a *api, resource string, filters map[string]string) ([]T, error) {
	query := url.Values{"pageSize": {strconv.Itoa(pageSize)}}
	for name, value := range filters {
		if value != "" {
			query.Set(name, value)
		}
	}
	var all []T
	// An object moves to the next page when another is added meanwhile.
	seen := map[string]bool{}
	for number := 1; number <= maxPages; number++ {
		query.Set("pageNumber", strconv.Itoa(number))
		body, err := a.get(ctx, resource, query)
		if err != nil {
			return nil, err
		}
		var p page[T]
		if err := json.Unmarshal(body, &p); err != nil || p.Data == nil {
			if err == nil {
				err = errors.New(`it has no "data"`)
			}
			return nil, fmt.Errorf("the reply from %s is not an Event Portal list (%w); check event_portal.base_url", a.base+resource, err)
		}
		before := len(all)
		for _, item := range *p.Data {
			if !seen[item.id()] {
				seen[item.id()] = true
				all = append(all, item)
			}
		}
		if len(*p.Data) == 0 || p.Meta.Pagination.NextPage == 0 {
			return all, nil
		}
		if len(all) == before {
			return nil, fmt.Errorf("page %d of %s only repeats earlier ones, so the list would never end", number, a.base+resource)
		}
	}
	return nil, fmt.Errorf("%s has over %d pages; ask for one domain at a time", a.base+resource, maxPages)
}

// listAmong lists the objects whose filter is one of ids, a page's worth of IDs at a time.
func listAmong[T identified](ctx context.Context, a *api, resource, filter string, ids []string) ([]T, error) {
	ids = slices.Compact(slices.Sorted(slices.Values(ids)))
	var all []T
	for some := range slices.Chunk(slices.DeleteFunc(ids, func(id string) bool { return id == "" }), pageSize) {
		items, err := list[T](ctx, a, resource, map[string]string{filter: strings.Join(some, ",")})
		if err != nil {
			return nil, err
		}
		all = append(all, items...)
	}
	return all, nil
}

func byID[T identified](ctx context.Context, a *api, resource string, ids []string) (map[string]T, error) {
	items, err := listAmong[T](ctx, a, resource, "ids", ids)
	return index(items), err
}

func index[T identified](items []T) map[string]T {
	found := make(map[string]T, len(items))
	for _, item := range items {
		found[item.id()] = item
	}
	return found
}
