package alarm

import (
	"context"
	"fmt"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	duckv1 "knative.dev/pkg/apis/duck/v1"
	"knative.dev/pkg/logging"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

const (
	heartbeatName = "upkeep-heartbeat"
	attempts      = 10
)

// PingSources keeps the alarms of one process as Knative PingSources, which ring while it is gone.
type PingSources struct {
	Kube *kube.Client
	Now  func() time.Time
	Home string
	Lead time.Duration

	noHeartbeat sync.Once
}

// For returns the alarm of one function.
func (p *PingSources) For(function string) Alarm { return pingAlarm{p, function} }

type pingSource struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		duckv1.SourceSpec `json:",inline"`
		Schedule          string `json:"schedule"`
		Timezone          string `json:"timezone"`
	} `json:"spec"`
}

type pingAlarm struct {
	*PingSources
	function string
}

func (a pingAlarm) Set(ctx context.Context, due time.Time) (bool, error) {
	return a.move(ctx, set, due)
}

func (a pingAlarm) Advance(ctx context.Context, due time.Time) error {
	_, err := a.move(ctx, advance, due)
	return err
}

func (a pingAlarm) Repeat(ctx context.Context, due time.Time) error {
	_, err := a.move(ctx, repeat, due)
	return err
}

func (a pingAlarm) move(ctx context.Context, m move, due time.Time) (postponed bool, err error) {
	for range attempts {
		if postponed, err = a.try(ctx, m, due); !kube.IsStale(err) && !apierrors.IsAlreadyExists(err) {
			break
		}
	}
	if err != nil {
		return false, fmt.Errorf("setting the alarm: %w", err)
	}
	return postponed && !a.Kube.DryRun, nil
}

func (a pingAlarm) try(ctx context.Context, m move, due time.Time) (postponed bool, err error) {
	ref := kube.PingSources.Ref(a.Home, "upkeep-alarm-"+a.function)
	alarm, err := kube.Get[pingSource](ctx, a.Kube, ref)
	exists := err == nil
	if absent(err) {
		alarm = &pingSource{TypeMeta: ref.TypeMeta(), ObjectMeta: metav1.ObjectMeta{Namespace: ref.Namespace, Name: ref.Name}}
	} else if err != nil {
		return false, err
	}
	old := setting{schedule: alarm.Spec.Schedule}
	old.due, _ = time.Parse(time.RFC3339, alarm.Annotations[v1alpha1.AnnotationDue])
	want, postponed := old.adjust(m, due, a.Now(), a.Lead)
	if want == old && m != set {
		return false, nil
	}

	heartbeat, err := kube.Get[pingSource](ctx, a.Kube, kube.PingSources.Ref(a.Home, heartbeatName))
	if absent(err) {
		a.noHeartbeat.Do(func() {
			logging.FromContext(ctx).Warnw("no heartbeat PingSource, so no alarms: work is done only when a ping comes; apply triggers/, or use `upkeep run`", "cause", err)
		})
		return false, nil
	} else if err != nil {
		return false, err
	}
	if !exists && want.due.IsZero() || want == old && equality.Semantic.DeepEqual(alarm.Spec.Sink, heartbeat.Spec.Sink) {
		return false, nil
	}
	a.write(alarm, heartbeat, want)
	if !exists {
		return postponed, a.Kube.Create(ctx, kube.PingSources, alarm)
	}
	return postponed, a.Kube.Update(ctx, ref, alarm)
}

// absent also covers a cluster without Knative, where no role grants its kinds.
func absent(err error) bool { return apierrors.IsNotFound(err) || apierrors.IsForbidden(err) }

func (a pingAlarm) write(alarm, heartbeat *pingSource, s setting) {
	alarm.OwnerReferences = []metav1.OwnerReference{{APIVersion: heartbeat.APIVersion, Kind: heartbeat.Kind, Name: heartbeat.Name, UID: heartbeat.UID}}
	metav1.SetMetaDataLabel(&alarm.ObjectMeta, v1alpha1.LabelAlarm, a.function)
	if delete(alarm.Annotations, v1alpha1.AnnotationDue); !s.due.IsZero() {
		metav1.SetMetaDataAnnotation(&alarm.ObjectMeta, v1alpha1.AnnotationDue, instant.Format(s.due))
	}
	alarm.Spec.Schedule, alarm.Spec.Timezone, alarm.Spec.Sink = s.schedule, "UTC", heartbeat.Spec.Sink
	alarm.Spec.CloudEventOverrides = &duckv1.CloudEventOverrides{Extensions: map[string]string{"function": a.function}}
}
