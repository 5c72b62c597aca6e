package reconcile

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/resourceversion"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// unwritableRecheck is when to look again at a policy whose status cannot be written, and so cannot hold a back-off.
const unwritableRecheck = time.Minute

// A Status is what a pass has to record for one policy.
type Status struct {
	Policy policy.Policy // as it was read
	// Time is the reading of the clock by which the pass decided.
	Time time.Time
	// Actions are what was done, or in a dry run, would have been.
	Actions []Outcome
	// ForTeams are outcomes with ForTeam set. They are only reported.
	ForTeams []Outcome
	DryRun   bool
	// Count, unless nil, adds what was done to the totals in the status of changed, a copy of the policy.
	Count func(changed policy.Policy)
	// Describe sets the function's other fields there. If it is nil, only what was done is recorded.
	Describe func(changed policy.Policy) Finding
}

// AsSummary is for a policy that has nothing to add up.
func (s Status) AsSummary() Summary {
	return soleStatus{s}
}

type soleStatus struct{ status Status }

func (s soleStatus) Policy() policy.Policy { return s.status.Policy }
func (s soleStatus) Add(Summary)           {}
func (s soleStatus) Status() Status        { return s.status }

// FailedStatus is that of a policy whose work ended in an error that the function could not put down
// to any one object. It changes only what it must, since the server may have refused the rest.
func FailedStatus(p policy.Policy, err error, now time.Time) Status {
	fault := Health{Reason: "PassFailed", Message: err.Error()}
	if errors.Is(err, errPanic) {
		fault.Reason = reasonInternalError
	}
	describe := func(changed policy.Policy) Finding {
		status := changed.Common()
		next := instant.EarliestAfter(now, instant.OrZero(status.NextTime))
		return Finding{Ready: fault, Warnings: status.Warnings, Next: next}
	}
	return Status{Policy: p, Time: now, Describe: describe}
}

// Record reports what was done, and writes the status.
func (p *Pass) Record(ctx context.Context, s Status) {
	if !s.DryRun {
		p.ReportAll(ctx, s.Policy, slices.Concat(s.Actions, s.ForTeams))
	}
	err := p.writeStatus(ctx, s)
	if IsFault(err) {
		err = p.writeStatus(ctx, FailedStatus(s.Policy, err, s.Time))
	}
	if IsFault(err) {
		p.Report(ctx, s.Policy, Failed(err.Error()))
		p.LookAt(NextMultiple(s.Time, unwritableRecheck))
	}
}

// writeStatus returns what a task would be told. After a conflict it adds only what was done, and leaves the rest to another pass.
func (p *Pass) writeStatus(ctx context.Context, s Status) error {
	stored := p.written.newest(s.Policy)
	var mayHaveLanded bool
	apply := func(ctx context.Context) error {
		if stored == nil || s.Describe == nil && (s.DryRun || len(s.Actions) == 0) {
			return nil
		}
		changed := stored.DeepCopyObject().(policy.Policy)
		news := SetLastAction(changed.Common(), s.Actions, s.DryRun, s.Time)
		if s.Count != nil {
			s.Count(changed)
		}
		if s.Describe != nil {
			finding := s.Describe(changed)
			news = append(news, Conclude(changed, s.Policy, finding, s.Time)...)
			p.LookAt(finding.Next) // the next slot must not be missed because the status cannot be written
		}
		_, err := p.SaveStatus(ctx, stored, changed, news)
		if err == nil && s.Describe != nil {
			p.LookAt(instant.OrZero(changed.Common().NextTime))
		}
		mayHaveLanded = mayHaveLanded || kube.IsUnavailable(err)
		return err
	}
	refresh := func(ctx context.Context) error {
		current, err := policy.RereadStatus(ctx, p.Kube, s.Policy)
		if err != nil || current != nil && current.GetResourceVersion() == stored.GetResourceVersion() {
			return err
		}
		if current != nil && mayHaveLanded && !equality.Semantic.DeepEqual(current.Common().LastAction, stored.Common().LastAction) {
			s.Actions = nil // only the reply may have been lost, and nothing must be counted twice
		}
		if current != nil && s.Describe != nil {
			p.Again()
		}
		stored, s.Describe = current, nil
		return nil
	}
	return p.run(ctx, Task{Apply: apply, Refresh: refresh})
}

// SaveStatus writes the status of changed, a copy of read, if it differs, and then reports the news.
// It fails with a conflict if anyone has written the policy since it was read.
func (p *Pass) SaveStatus(ctx context.Context, read, changed policy.Policy, news []Outcome) (wrote bool, err error) {
	if equality.Semantic.DeepEqual(read, changed) {
		return false, nil
	}
	p.hasWritten.Store(true)
	if err := policy.WriteStatus(ctx, p.Kube, changed); err != nil {
		return false, err
	}
	p.written.Store(changed.GetUID(), changed)
	p.ReportAll(ctx, read, news)
	return true, nil
}

// writtenStatuses are policies as we have last written them, by UID. With them, one of our writes does not conflict with the last.
type writtenStatuses struct{ sync.Map }

// of returns nil unless we have written a status for that generation of the policy.
func (w *writtenStatuses) of(read metav1.Object) policy.Policy {
	value, _ := w.Load(read.GetUID())
	if written, isKnown := value.(policy.Policy); isKnown && written.GetGeneration() == read.GetGeneration() {
		return written
	}
	return nil
}

// keepOnly forgets the policies that have been deleted.
func (w *writtenStatuses) keepOnly(policies []policy.Policy) {
	for uid := range w.Range {
		if !slices.ContainsFunc(policies, func(p policy.Policy) bool { return p.GetUID() == uid }) {
			w.Delete(uid)
		}
	}
}

func (w *writtenStatuses) newest(read policy.Policy) policy.Policy {
	written := w.of(read)
	if written == nil {
		return read
	}
	if order, _ := resourceversion.CompareResourceVersion(written.GetResourceVersion(), read.GetResourceVersion()); order > 0 {
		return written
	}
	return read
}
