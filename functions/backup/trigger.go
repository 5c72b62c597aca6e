package backup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/ptr"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/instant"
	"upkeep.dev/upkeep/internal/wording"
)

// Trigger asks for a backup now, and returns its slot. A request that is still waiting is joined.
func (f *Function) Trigger(ctx context.Context, namespace, name string) (slot time.Time, err error) {
	ref := policy.BackupSchedules.Ref(namespace, name)
	for range 2 * policy.Attempts {
		s, err := kube.Get[v1alpha1.BackupSchedule](ctx, f.env.Kube, ref)
		if err != nil {
			return slot, err
		}
		p, now := newPlan(s), f.env.Now().Truncate(time.Second)
		switch waiting, _ := p.runNow(); {
		case p.invalid != nil:
			return slot, fmt.Errorf("%s is invalid: %w", ref, p.invalid)
		case s.Spec.Suspend || s.Spec.DryRun:
			return slot, fmt.Errorf("%s would make no backup: %s", ref, policy.Working(s.Spec.Switches).Message)
		case waiting.After(now.Add(time.Minute)):
			return slot, fmt.Errorf("%s has a backup planned for %s, which this would replace; remove annotation %s first", ref, instant.Format(waiting), v1alpha1.AnnotationRunNow)
		case !waiting.IsZero():
			return waiting, nil
		}
		// After every slot that is taken, whose backup would otherwise pass for this one.
		slot = instant.Latest(now, instant.Latest(instant.OrZero(s.Status.LastRunNow), instant.OrZero(s.Status.LastScheduleTime)).Add(time.Second))
		patch := kube.PatchOf(kube.VersionOf(s))
		patch.Metadata.Annotations = map[string]string{v1alpha1.AnnotationRunNow: instant.Format(slot)}
		if err := f.env.Kube.Patch(ctx, ref, patch, nil); !apierrors.IsConflict(err) {
			return slot, err
		}
	}
	return slot, fmt.Errorf("%s keeps changing; try again", ref)
}

// Progress says how the backup of a triggered slot is doing. Its failure is the error.
func (f *Function) Progress(ctx context.Context, namespace, name string, slot time.Time) (message string, done bool, err error) {
	s, err := kube.Get[v1alpha1.BackupSchedule](ctx, f.env.Kube, policy.BackupSchedules.Ref(namespace, name))
	if err != nil {
		return "", false, err
	}
	plans, err := f.observe(ctx, s)
	if err != nil {
		return "", false, err
	}
	p := plans[0]
	if fault := cmp.Or(p.unseen, p.unmet); fault != nil || p.invalid != nil {
		return "", false, cmp.Or(p.invalid, errors.New(ptr.Deref(fault, policy.Health{}).Message))
	}
	d := &decision{plan: p, now: f.env.Now(), status: &s.Status}
	var good, bad, busy []string
	judged, other := map[string]bool{}, "Upkeep to take the slot"
	for _, b := range p.backups { // the last attempt first
		switch d.watch(b); {
		case !b.slot.Equal(slot) && d.blocks(b):
			other = b.name + " to end"
		case !b.slot.Equal(slot) || judged[b.volume]:
		case b.state == succeeded:
			good = append(good, b.name)
		case b.failed():
			bad = append(bad, d.failure(b))
		default:
			busy = append(busy, b.name)
		}
		judged[b.volume] = judged[b.volume] || b.slot.Equal(slot)
	}

	run, fault := ptr.Deref(s.Status.Run, v1alpha1.BackupRun{}), policy.Fault(s.Common())
	current := run.Slot.Time.Equal(slot)
	switch {
	case current && run.Phase == v1alpha1.RunClaimed && fault.Reason == createFailed:
		return "", false, errors.New(fault.Message)
	case len(busy) > 0:
		return fmt.Sprintf("%s %s is running", p.resource.Kind, wording.FirstFew(busy, ", ")), false, nil
	case instant.OrZero(s.Status.LastRunNow).Before(slot), current && run.Phase == v1alpha1.RunClaimed:
		return "waiting for " + other, false, nil
	case len(bad) > 0 && current && run.Retry < s.Spec.Retries:
		return bad[0] + "; waiting for a retry", false, nil
	case len(bad) > 0:
		return "", false, errors.New(wording.FirstFew(bad, "; "))
	case len(good) == 0:
		return "", false, errors.New("the backup was deleted before its outcome was seen")
	}
	return fmt.Sprintf("%s %s succeeded", p.resource.Kind, wording.FirstFew(good, ", ")), true, nil
}
