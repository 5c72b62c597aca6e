package kube

import (
	"net/http"
	"sync/atomic"
	"time"
)

// maxLead is how far the local clock may run ahead of the API server's.
const maxLead = 5 * time.Second

// clock is the local clock, held back when it is ahead: a fast clock would act
// early, while a slow one is only late.
type clock struct {
	lead atomic.Int64 // by how much it is held back
}

func (c *clock) now() time.Time {
	lead := time.Duration(c.lead.Load())
	return time.Now().Add(-lead).Round(0).UTC()
}

// observe learns from a reply that the server dated, to the second, at some time between sent and received.
func (c *clock) observe(sent, received, date time.Time) {
	lead := time.Duration(c.lead.Load())
	leastLead := sent.Sub(date) - time.Second
	mostLead := received.Sub(date)

	if lead > 0 && leastLead <= lead && lead <= mostLead {
		return // the estimate still holds, and keeping it keeps the clock steady
	}
	isAhead := sent.Sub(date) > maxLead
	// A slow reply is too vague to show that a lead which we knew of has gone.
	mayStillBeAhead := lead > 0 && mostLead > maxLead
	if isAhead || mayStillBeAhead {
		c.lead.Store(int64(mostLead))
		return
	}
	c.lead.Store(0)
}

// dateReader shows each reply's Date header to the clock.
type dateReader struct {
	next  http.RoundTripper
	clock *clock
}

func (d *dateReader) RoundTrip(r *http.Request) (*http.Response, error) {
	sent := time.Now()
	reply, err := d.next.RoundTrip(r)
	if err != nil {
		return nil, err
	}
	if date, err := http.ParseTime(reply.Header.Get("Date")); err == nil {
		d.clock.observe(sent, time.Now(), date)
	}
	return reply, nil
}

// WrappedRoundTripper lets client-go reach the connection underneath.
func (d *dateReader) WrappedRoundTripper() http.RoundTripper {
	return d.next
}
