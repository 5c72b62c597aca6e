// Package report tells people what the functions did. All of it is off the path of the work.
// A report waits in memory while the sink or the chat is busy or down, and is dropped only if that lasts.
package report

import (
	"context"

	"knative.dev/pkg/logging"

	"upkeep.dev/upkeep/internal/host/telemetry"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/reconcile"
)

// Reports delivers the outcomes of all functions in a process.
type Reports struct {
	kube      *kube.Client
	telemetry *telemetry.Telemetry
	// events is the first of the queues. In a dry run, its client writes nothing.
	events *queue
	queues []*queue
	// chat is among the queues. It hands its records to the channels.
	chat     *queue
	channels *channels
}

// Destinations are where outcomes go, besides the log and the API server. Each is optional.
type Destinations struct {
	Sink        SinkBinding
	ChatWebhook string
	// ChatChannels is a folder that has a file with a webhook for each channel.
	ChatChannels string
}

// New starts the deliveries. Close ends them.
func New(c *kube.Client, t *telemetry.Telemetry, to Destinations) (*Reports, error) {
	r := &Reports{kube: c, telemetry: t}
	bound, err := newSink(to.Sink)
	if err != nil {
		return nil, err
	}
	r.events = newQueue(oneByOne("the API server", r.postEvent))
	r.queues = append(r.queues, r.events)
	if to.Sink.URL != "" {
		r.queues = append(r.queues, newQueue(bound.destination()))
	}
	r.channels = &channels{kube: c, folder: to.ChatChannels, defaultURL: to.ChatWebhook, queues: map[string]*queue{}}
	r.chat = newQueue(r.channels.destination())
	r.queues = append(r.queues, r.chat)
	return r, nil
}

func (r *Reports) postEvent(ctx context.Context, rec *record) error {
	return r.kube.PostEvent(ctx, kube.Event{
		ID:      rec.id,
		About:   rec.about,
		Reason:  rec.Name,
		Message: rec.Message,
		Warning: rec.Warning,
		Source:  "upkeep-" + rec.function,
		Time:    rec.time,
	})
}

// For returns the reporter of one function.
func (r *Reports) For(function string) reconcile.Reporter {
	return reporter{Reports: r, function: function}
}

// Close delivers what is queued, for as long as ctx allows.
func (r *Reports) Close(ctx context.Context) {
	for _, q := range r.queues {
		q.close(ctx)
	}
	r.channels.close(ctx)
}

// reporter is the reconcile.Reporter of one function.
type reporter struct {
	*Reports
	function string
}

func (r reporter) Report(ctx context.Context, about reconcile.Object, o reconcile.Outcome) {
	rec := newRecord(r.function, about, o, r.kube.Now())
	if o.ForTeam != "" {
		if !isForChat(rec) {
			r.events.add(ctx, rec)
		} else if !r.kube.DryRun {
			r.chat.add(ctx, rec)
		}
		return
	}
	log := logging.FromContext(ctx).With(
		"outcome", rec.Name,
		"kind", rec.about.Kind,
		"namespace", rec.about.Namespace,
		"name", rec.about.Name,
	)
	if r.kube.DryRun {
		log.Info("dry run, nothing was written: " + rec.Message)
		return
	}
	if rec.Warning {
		log.Warn(rec.Message)
	} else {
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
