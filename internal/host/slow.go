package host

import (
	"context"
	"slices"
	"time"

	"upkeep.dev/upkeep/internal/reconcile"
)

// This file keeps other work on time while one namespace keeps a pass from ending, as when its webhook hangs.

const (
	// slowPass is how long a pass may wait for its slowest namespace before the others stop waiting for the pass.
	slowPass = 500 * time.Millisecond
	// slowPassPoll is how often a slow pass is asked what it has found to be due.
	slowPassPoll = 100 * time.Millisecond
	// mostAnnounced is how many appointments a slow pass announces one by one. Their passes all have to write the alarm.
	mostAnnounced = 16
	// costlyLists is the time from which a sweep's lists are too much work to be made again beside it without need.
	costlyLists = 2 * time.Second
	// stalled is how long a pass may go without a success, and still be getting on.
	stalled = 2 * time.Second
)

// watchForSlowness announces what a slow pass has found to be due, without waiting for its end, and lets the
// next pass of its scope start beside it. That one leaves alone whatever this one is still working on.
//
// In a large cluster, the lists of the next sweep would take the API server's time from the writes of this one, and
// be out of date when they ended. So there the next waits while this one is getting on, unless a sweep falls due.
func (r *runner) watchForSlowness(p *run) {
	select {
	case <-p.done:
		return
	case <-p.observed:
	}
	if p.scope.IsSweep() && !p.hasReadAhead {
		r.hasCostlyLists.Store(time.Since(p.started) > costlyLists)
	}
	wasCostly := r.hasCostlyLists.Load()

	for wait := slowPass; !p.endsWithin(wait); {
		due := p.dueSoFar()
		again := due.FirstFor(p.scope)
		isOvertaken := !again.IsZero() && !again.After(r.host.now())
		isWorthWaitingFor := wasCostly && p.isGettingOn()
		if isOvertaken || p.scope.IsSweep() && !isWorthWaitingFor {
			r.makeWay(p)
		}
		r.announce(p, due)
		if isOvertaken {
			return // the next pass finds all later work
		}
		wait = slowPassPoll
		if !again.IsZero() {
			wait = min(wait, again.Sub(r.host.now()))
		}
	}
}

// announce tells the alarm, and the pings that wait for the pass, of the appointments that cannot wait for its end.
func (r *runner) announce(p *run, due reconcile.Agenda) {
	latestEnd := r.host.now().Add(passLimit + alarmLimit + r.host.lead)
	announced := p.announcedSoFar()
	news := slices.DeleteFunc(slices.Clone(due), func(a reconcile.Appointment) bool {
		return a.Time.After(latestEnd) || slices.Contains(announced, a)
	})
	if len(news) == 0 {
		return
	}
	if len(announced)+len(news) > mostAnnounced {
		news = reconcile.SweepAt(news.First())
		p.Due(news[0])
	}
	p.addAnnounced(news)
	ctx, cancel := context.WithTimeout(p.ctx, alarmLimit)
	defer cancel()
	_ = r.Alarm.Advance(ctx, news, reconcile.Appointment{}) // if this fails, the end of the pass tries again, and fails the event
}
