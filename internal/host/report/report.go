// Package report tells people what the functions did. All of it is best effort
// and off the path of the work: a report that cannot be delivered is dropped.
package report

import (
	"context"
	"crypto/sha256"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"knative.dev/pkg/logging"

	"upkeep.dev/upkeep/internal/chore"
	"upkeep.dev/upkeep/internal/host/telemetry"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/schedule/duration"
	"upkeep.dev/upkeep/internal/schedule/instant"
	"upkeep.dev/upkeep/internal/wording"
)

// tooLate is the lateness that turns an action into a warning.
const tooLate = time.Minute

// A record is an outcome, ready to be delivered.
type record struct {
	chore.Outcome
	id       string
	function string
	about    corev1.ObjectReference
	time     time.Time
}

// Reports delivers the outcomes of all functions in a process.
type Reports struct {
	kube      *kube.Client
	telemetry *telemetry.Telemetry
	queues    []*queue
}

// New starts the deliveries, to sinkURL too unless it is empty. Close ends them.
func New(c *kube.Client, t *telemetry.Telemetry, sinkURL string) *Reports {
	r := &Reports{kube: c, telemetry: t}
	if !c.DryRun {
		r.queues = append(r.queues, newQueue("the API server", r.postEvent))
	}
	if !c.DryRun && sinkURL != "" {
		r.queues = append(r.queues, newQueue("K_SINK", sink(sinkURL).send))
	}
	return r
}

// For returns the reporter of one function.
func (r *Reports) For(function string) chore.Reporter { return reporter{r, function} }

// Close delivers what is queued, for as long as ctx allows.
func (r *Reports) Close(ctx context.Context) {
	for _, q := range r.queues {
		q.close(ctx)
	}
}

type reporter struct {
	*Reports
	function string
}

func (r reporter) Report(ctx context.Context, about chore.Object, o chore.Outcome) {
	rec := newRecord(r.function, about, o, r.kube.Now())
	log := logging.FromContext(ctx).With("outcome", rec.Name, "kind", rec.about.Kind, "namespace", rec.about.Namespace, "name", rec.about.Name)
	switch {
	case r.kube.DryRun:
		log.Info("dry run, nothing was written: " + rec.Message)
		return
	case rec.Warning:
		log.Warn(rec.Message)
	default:
		log.Info(rec.Message)
	}
	r.telemetry.Count(ctx, r.function, rec.Outcome)
	for _, q := range r.queues {
		q.add(ctx, rec)
	}
}

func (r reporter) Census(ctx context.Context, states map[string]int) {
	r.telemetry.Census(ctx, r.function, states)
}

func newRecord(function string, about chore.Object, o chore.Outcome, now time.Time) *record {
	apiVersion, kind := about.GetObjectKind().GroupVersionKind().ToAPIVersionAndKind()
	// The id leaves out the clock, so two copies that report the same thing give it the same one.
	occasion := instant.Format(o.Slot)
	if o.Slot.IsZero() {
		occasion = about.GetResourceVersion() // so that a fault that comes back is news again
	}
	sum := sha256.Sum256(fmt.Appendln(nil, function, about.GetUID(), o.Name, occasion, o.Message))
	o.Count = max(o.Count, 1)
	if late := o.Done.Sub(o.Slot); !o.Done.IsZero() && late > tooLate {
		o.Warning, o.Message = true, fmt.Sprintf("%s (%s late)", o.Message, duration.Format(late))
	}
	o.Message = wording.Shorten(o.Message)
	return &record{
		Outcome: o, id: fmt.Sprintf("%x", sum[:16]), function: function, time: now,
		about: corev1.ObjectReference{APIVersion: apiVersion, Kind: kind, Namespace: about.GetNamespace(), Name: about.GetName(), UID: about.GetUID()},
	}
}
