package alarm

import (
	"context"
	"fmt"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	duckv1 "knative.dev/pkg/apis/duck/v1"
	"knative.dev/pkg/logging"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/install"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/reconcile"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// conflictBackoff spreads out the passes that write one alarm at the same time. Its nine waits
// of 10 to 30 ms come to at most 270 ms, which leaves most of the host's time limit for the requests.
var conflictBackoff = wait.Backoff{Steps: 10, Duration: 10 * time.Millisecond, Jitter: 2}

// PingSources keeps the alarms of one process as Knative PingSources, which ring while it is gone.
type PingSources struct {
	Kube *kube.Client
	Now  func() time.Time
	// Home is the namespace of the heartbeat and the alarms.
	Home string
	// Lead is how long before its due time an alarm rings.
	Lead time.Duration

	noHeartbeatWarning sync.Once
}

// For returns the alarm of one function.
func (p *PingSources) For(function string) Alarm {
	return pingAlarm{PingSources: p, function: function, batches: newBatcher()}
}

// pingAlarm is the Alarm of one function.
type pingAlarm struct {
	*PingSources
	function string
	batches  *batcher
}

func (a pingAlarm) Agenda(ctx context.Context) (reconcile.Agenda, error) {
	alarm, _, err := a.readAlarm(ctx)
	if err != nil {
		return nil, err
	}
	return alarm.setting(a.Now()).agenda, nil
}

func (a pingAlarm) Set(ctx context.Context, agenda reconcile.Agenda, began time.Time) (bool, error) {
	return a.update(ctx, change{op: set, agenda: agenda, kept: reconcile.Appointment{Time: began}})
}

func (a pingAlarm) Advance(ctx context.Context, agenda reconcile.Agenda, kept reconcile.Appointment) error {
	_, err := a.update(ctx, change{op: advance, agenda: agenda, kept: kept})
	return err
}

func (a pingAlarm) Repeat(ctx context.Context, agenda reconcile.Agenda) error {
	_, err := a.update(ctx, change{op: repeat, agenda: agenda})
	return err
}

func (a pingAlarm) update(ctx context.Context, c change) (postponed bool, err error) {
	if postponed, err = a.batches.do(ctx, c, a.write); err != nil {
		return false, fmt.Errorf("setting the alarm: %w", err)
	}
	// Only a sweep postpones, and a dry run has written nothing.
	return postponed && c.op == set && !a.Kube.DryRun, nil
}

// write adjusts the alarm, and starts again if someone else wrote it in the meantime.
func (a pingAlarm) write(ctx context.Context, changes []change) (postponed bool, err error) {
	// The result is taken from the last attempt and not from OnError, which mistakes
	// a context's error for its own timeout, and then returns nil or an earlier conflict.
	_ = retry.OnError(conflictBackoff, isConcurrentWrite, func() error {
		postponed, err = a.writeOnce(ctx, changes)
		return err
	})
	return postponed, err
}

func isConcurrentWrite(err error) bool {
	return kube.IsStale(err) || apierrors.IsAlreadyExists(err)
}

func (a pingAlarm) writeOnce(ctx context.Context, changes []change) (postponed bool, err error) {
	alarm, exists, err := a.readAlarm(ctx)
	if err != nil {
		return false, err
	}
	now := a.Now()
	current := alarm.setting(now)
	wanted, followsSweep := current, false
	for _, c := range changes {
		var postpones bool
		wanted, postpones = wanted.adjust(c, now, a.Lead)
		postponed, followsSweep = postponed || postpones, followsSweep || c.op == set
	}
	unchanged := wanted.equal(current)
	// A sweep goes on even so, to see whether the heartbeat has been given another sink.
	if unchanged && !followsSweep {
		return false, nil
	}

	heartbeat, err := kube.Get[pingSource](ctx, a.Kube, kube.PingSources.Ref(a.Home, install.Heartbeat))
	if isAbsent(err) {
		a.warnOfNoHeartbeat(ctx, err)
		return false, nil
	}
	if err != nil {
		return false, err
	}
	if !exists && wanted.isSilent() {
		return false, nil
	}
	sameSink := equality.Semantic.DeepEqual(alarm.Spec.Sink, heartbeat.Spec.Sink)
	if unchanged && sameSink {
		return false, nil
	}

	alarm.configure(a.function, wanted, heartbeat)
	if !exists {
		return postponed, a.Kube.Create(ctx, kube.PingSources, alarm)
	}
	return postponed, a.Kube.Update(ctx, kube.PingSources.Of(alarm), alarm)
}

// readAlarm returns the alarm's PingSource or, if there is none yet, an empty one of that name.
func (a pingAlarm) readAlarm(ctx context.Context) (alarm *pingSource, exists bool, err error) {
	ref := kube.PingSources.Ref(a.Home, install.Alarm(a.function))
	alarm, err = kube.Get[pingSource](ctx, a.Kube, ref)
	if isAbsent(err) {
		metadata := metav1.ObjectMeta{Namespace: ref.Namespace, Name: ref.Name}
		return &pingSource{TypeMeta: ref.TypeMeta(), ObjectMeta: metadata}, false, nil
	}
	if err != nil {
		return nil, false, err
	}
	return alarm, true, nil
}

// isAbsent counts Forbidden too, because on a cluster without Knative no role grants its kinds.
func isAbsent(err error) bool {
	return apierrors.IsNotFound(err) || apierrors.IsForbidden(err)
}

func (p *PingSources) warnOfNoHeartbeat(ctx context.Context, cause error) {
	const message = "no heartbeat PingSource, so no alarms: work is done only when a ping comes; " +
		"apply triggers/, or use `upkeep run`"
	p.noHeartbeatWarning.Do(func() {
		logging.FromContext(ctx).Warnw(message, "cause", cause)
	})
}

// pingSource has the fields of Knative's PingSource that an alarm uses.
type pingSource struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		duckv1.SourceSpec `json:",inline"`
		Schedule          string `json:"schedule"`
		Timezone          string `json:"timezone"`
	} `json:"spec"`
}

func (p *pingSource) setting(now time.Time) setting {
	return setting{agenda: decodeAgenda(p.Annotations[v1alpha1.AnnotationAgenda], now), schedule: p.Spec.Schedule}
}

// configure makes the PingSource the alarm of a function. It sends where the heartbeat does, and is deleted with it.
func (p *pingSource) configure(function string, s setting, heartbeat *pingSource) {
	p.OwnerReferences = []metav1.OwnerReference{{
		APIVersion: heartbeat.APIVersion,
		Kind:       heartbeat.Kind,
		Name:       heartbeat.Name,
		UID:        heartbeat.UID,
	}}
	metav1.SetMetaDataLabel(&p.ObjectMeta, v1alpha1.LabelAlarm, function)
	if s.isSilent() {
		delete(p.Annotations, v1alpha1.AnnotationDue)
		delete(p.Annotations, v1alpha1.AnnotationAgenda)
	} else {
		metav1.SetMetaDataAnnotation(&p.ObjectMeta, v1alpha1.AnnotationDue, instant.Format(s.due()))
		metav1.SetMetaDataAnnotation(&p.ObjectMeta, v1alpha1.AnnotationAgenda, encodeAgenda(s.agenda))
	}
	p.Spec.Schedule = s.schedule
	p.Spec.Timezone = "UTC"
	p.Spec.Sink = heartbeat.Spec.Sink
	p.Spec.CloudEventOverrides = &duckv1.CloudEventOverrides{Extensions: map[string]string{"function": function, "alarm": "true"}}
}
