package reconcile

import (
	"time"

	"upkeep.dev/upkeep/internal/schedule/instant"
)

// This file keeps each namespace's next time. The host keeps the appointments.

const (
	// retryDelay is how soon a pass that failed is repeated, in case the event's sender does not. It doubles up to longestRetryDelay.
	retryDelay        = 5 * time.Second
	longestRetryDelay = time.Minute
	// After its lists, a namespace rests for restFactor times as long as they took, and for longestRest at most.
	restFactor  = 10
	longestRest = 30 * time.Second
	// nearAppointment is how soon one must be to wake the host's timer, which finds the others by itself.
	// Otherwise each of a sweep's thousands of parts would have the whole agenda sorted.
	nearAppointment = 30 * time.Second
)

// Plan notes appointments. A namespace keeps only its first, since the pass at that time finds the others.
func (q *Queue) Plan(appointments ...Appointment) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.plan(appointments...)
}

func (q *Queue) plan(appointments ...Appointment) {
	for _, a := range appointments {
		if a.Time.IsZero() {
			continue
		}
		s := q.state(a.Namespace)
		s.next, s.plannedAt = instant.Earliest(s.next, a.Time), time.Now()
		if a.Time.Sub(q.env.Now()) < nearAppointment {
			q.NotifyPlanned()
		}
	}
}

// NotifyPlanned gives Planned a value.
func (q *Queue) NotifyPlanned() {
	select {
	case q.planned <- struct{}{}:
	default:
	}
}

// retryAfter plans another pass if one has failed, and otherwise only ends the back-off.
func (q *Queue) retryAfter(err error, namespace string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	s := q.state(namespace)
	if err == nil {
		s.failures = 0
		return
	}
	delay := min(retryDelay<<min(s.failures, 8), longestRetryDelay)
	s.failures++
	q.plan(Appointment{Time: q.env.Now().Add(delay), Namespace: namespace})
}

// takeOff forgets the next times that an appointment stands for.
func (q *Queue) takeOff(a Appointment) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for key, s := range q.states {
		if (Appointment{Time: s.next, Namespace: key}).WasDoneBy(a) {
			s.next = time.Time{}
		}
	}
}

// Planned has a value when the agenda may have a new appointment that is near.
func (q *Queue) Planned() <-chan struct{} {
	return q.planned
}

// Agenda returns the appointments that a pass over a namespace can make: its own, and a sweep. For Everywhere, that is all.
func (q *Queue) Agenda(namespace string) Agenda {
	q.mu.Lock()
	defer q.mu.Unlock()
	states := q.states
	if namespace != Everywhere {
		states = map[string]*keyState{namespace: states[namespace], Everywhere: states[Everywhere]}
	}
	var all []Appointment
	for key, s := range states {
		if s == nil || s.next.IsZero() {
			continue
		}
		a := Appointment{Time: s.next, Namespace: key}
		if !q.function.IsPunctual() {
			a.Time = instant.Latest(a.Time, s.restsUntil)
		}
		all = append(all, a)
	}
	return Agenda{}.With(q.env.Now(), all...)
}
