package scale

import (
	"cmp"
	"fmt"
	"time"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// A target is a workload together with its autoscaler, whichever of them the policies name.
type target struct {
	workload *object // nil if only an autoscaler is named, and its workload cannot be read
	hpa      *object
	rival    *object // a second autoscaler
	plans    []*plan
	doubt    *plan    // an invalid one that has holds
	results  []result // of this pass
}

// A result is what came of one plan's order or autoscaler for one target.
type result struct {
	plan    *plan
	order   *order // nil for an autoscaler
	change  string // what was, or would be, resized
	at      time.Time
	pending bool
	tried   bool // the failure is from this pass, not remembered
	failure *v1alpha1.TargetFailure
}

func (t *target) objects() (all []*object) {
	for _, o := range []*object{t.workload, t.hpa} {
		if o != nil {
			all = append(all, o)
		}
	}
	return all
}

func (t *target) ref() kube.Ref { return cmp.Or(t.workload, t.hpa).ref }

func (t *target) created() (last time.Time) {
	for _, o := range t.objects() {
		if !o.ours() { // our own autoscaler is no new target
			last = instant.Latest(last, o.created)
		}
	}
	return last
}

func (t *target) kept() bool {
	return t.workload != nil && t.workload.keep || t.hpa != nil && t.hpa.keep
}

// marks returns the last slot that was applied, and the hold that it was part of.
func (t *target) marks() (slot time.Time, hold string) {
	for _, o := range t.objects() {
		slot, hold = instant.Latest(slot, o.slot), hold+o.hold
	}
	if t.workload != nil && t.workload.hasSaved {
		// A newer slot on the autoscaler alone came from a copy that had not seen the workload go to sleep.
		slot = t.workload.slot
	}
	return slot, hold
}

func (t *target) awakeUntil() (until time.Time, err error) {
	for _, o := range t.objects() {
		if o.awakeUntil == "" {
			continue
		}
		parsed, err := time.Parse(time.RFC3339, o.awakeUntil)
		if err != nil {
			return until, fmt.Errorf("annotation %s is not a time like 2027-01-09T14:00:00+01:00; correct or remove it", v1alpha1.AnnotationAwakeUntil)
		}
		until = instant.Latest(until, instant.RoundUp(parsed))
	}
	return until, nil
}

func (t *target) damage() error {
	for _, o := range t.objects() {
		if o.damaged != "" {
			return fmt.Errorf("label %s of %s cannot be read; set it to the original, or remove it", o.damaged, o.ref)
		}
	}
	return nil
}

// obstacle returns why the target must be left alone until someone mends it.
func (t *target) obstacle() error {
	switch _, hold := t.marks(); {
	case t.doubt != nil && hold != "" && hold != awake:
		return fmt.Errorf("it is under a hold, perhaps of %s, which is invalid; mend or delete that", policy.Ref(t.doubt))
	case t.rival != nil:
		return fmt.Errorf("it has two autoscalers, %s and %s; delete one", t.hpa.ref.Name, t.rival.ref.Name)
	case t.hpa != nil && t.hpa.controller != nil && !t.hpa.ours():
		return fmt.Errorf("its autoscaler belongs to %s %s; schedule it there, or mark the workload %s", t.hpa.controller.Kind, t.hpa.controller.Name, v1alpha1.Keep)
	}
	_, err := t.awakeUntil()
	return cmp.Or(t.damage(), err)
}

// live returns the plans that have a say.
func (t *target) live() (plans []*plan) {
	for _, p := range t.plans {
		if !p.Spec.DryRun {
			plans = append(plans, p)
		}
	}
	return plans
}

// wantsWrite reports whether the plans seen so far would change the target, or say that they would.
func (t *target) wantsWrite(now time.Time) bool {
	if t.kept() || t.obstacle() != nil {
		return false
	}
	for _, p := range t.plans {
		if p.Spec.Autoscaler != nil && (t.hpa == nil || t.hpa.ours() && t.hpa.madeFrom != hash(p.Spec.Autoscaler)) {
			return true
		}
	}
	o := decide(t, t.plans, now)
	return o != nil && (o.due || o.recheck && (t.unsized() || len(resize(t, o)) > 0))
}

// unsized reports whether the workload's size has to be asked for.
func (t *target) unsized() bool { return t.workload != nil && t.workload.shape == custom }
