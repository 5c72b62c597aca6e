package kube

import (
	"net/http"
	"sync/atomic"
	"time"
)

// maxLead is how far the local clock may run ahead of the API server's.
const maxLead = 5 * time.Second

// transport bounds the requests in flight, and shows each reply's date to the clock.
type transport struct {
	next     http.RoundTripper
	inFlight chan struct{}
	clock    *clock
}

func (t *transport) RoundTrip(r *http.Request) (*http.Response, error) {
	select {
	case t.inFlight <- struct{}{}:
		defer func() { <-t.inFlight }()
	case <-r.Context().Done():
		return nil, r.Context().Err()
	}
	sent := time.Now()
	reply, err := t.next.RoundTrip(r)
	if err == nil {
		if date, err := http.ParseTime(reply.Header.Get("Date")); err == nil {
			t.clock.observe(sent, time.Now(), date)
		}
	}
	return reply, err
}

// WrappedRoundTripper lets client-go reach the connection underneath.
func (t *transport) WrappedRoundTripper() http.RoundTripper { return t.next }

// clock is the local clock, held back when it is ahead: a fast clock would act
// early, while a slow one is only late.
type clock struct{ lead atomic.Int64 }

func (c *clock) now() time.Time {
	return time.Now().Add(-time.Duration(c.lead.Load())).Round(0).UTC()
}

// observe learns from a reply that the server dated, to the second, between sent and received.
func (c *clock) observe(sent, received, date time.Time) {
	least, most := sent.Sub(date)-time.Second, received.Sub(date)
	switch lead := time.Duration(c.lead.Load()); {
	case lead > 0 && lead >= least && lead <= most:
		// The estimate still holds, and keeping it keeps the clock steady.
	case sent.Sub(date) > maxLead, lead > 0 && most > maxLead: // a slow reply cannot show that the lead has gone
		c.lead.Store(int64(most))
	default:
		c.lead.Store(0)
	}
}
