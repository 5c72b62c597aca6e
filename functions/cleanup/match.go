package cleanup

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
)

// This file joins a namespace's objects to the entries that match them.

// A selection is what one entry matches in one namespace.
type selection struct {
	entry *Entry
	// err says why the entry cannot do its work here. It then keeps all that it might mean.
	err     error
	matches []match
}

// A match is an object, with its ending as the entry sees it.
type match struct {
	*Object
	end *ending
}

// actingIn returns the policies that act in a namespace, its own first.
func (o *Observation) actingIn(namespace string) []*Policy {
	return slices.DeleteFunc(slices.Concat(o.Policies[namespace], o.Policies[""]), func(p *Policy) bool {
		return !p.reach.Includes(namespace, o.namespaceLabels)
	})
}

// match applies each policy that acts in the namespace to the objects there, of the kinds that are wanted.
func (o *Observation) match(namespace string, isWanted func(schema.GroupKind) bool, now time.Time) []selection {
	var all []selection
	for _, p := range o.actingIn(namespace) {
		share := reconcile.NewShare(p, now)
		for _, e := range p.Entries {
			read, isRead := o.readings[e.Kind]
			if isRead && isWanted(e.Kind) {
				all = append(all, e.selectFrom(read(), namespace, share))
			}
		}
	}
	o.markUnseen(all, namespace)
	return all
}

func (e *Entry) selectFrom(read reading, namespace string, share *reconcile.Share) selection {
	if err := read.errIn(namespace); err != nil {
		return selection{entry: e, err: unavailable(e, read.kind, err)}
	}
	objects := read.in(namespace)
	if read.kind.resource.ClusterScoped {
		// A Namespace goes by the labels of the version that would be deleted, which may be newer than the list of labels.
		objects = slices.DeleteFunc(objects, func(o *Object) bool {
			return !e.Policy.reach.Includes(o.name, policy.NamespaceLabels{o.name: o.labels})
		})
	}
	s := e.selectAmong(objects, share)
	if err := policy.CheckPlural(read.kind.resource, e.spec.Resource); err != nil && s.err == nil {
		s.err = unavailable(e, read.kind, err)
	}
	return s
}

func (e *Entry) selectAmong(objects []*Object, share *reconcile.Share) selection {
	s := selection{entry: e}
	for _, object := range objects {
		share.Spend(func() {
			if e.matches(object.name, object.labels) {
				s.matches = append(s.matches, match{Object: object, end: e.endOf(object)})
			}
		})
	}
	if s.err = share.Err(); s.err != nil {
		// What a policy means that has used up its share of the time is not known, so it keeps everything.
		s.matches = nil
		for _, object := range objects {
			s.matches = append(s.matches, match{Object: object, end: &object.end})
		}
	}
	return s
}

// markUnseen notes the Jobs that a CronJob or an afterJob policy has yet to see finish.
func (o *Observation) markUnseen(selections []selection, namespace string) {
	var unseenBy map[types.UID]string
	for _, s := range selections {
		if s.entry.Kind != kube.Jobs.GroupKind() {
			continue
		}
		if unseenBy == nil {
			jobs := o.readings[s.entry.Kind]().in(namespace)
			unseenBy = findUnseen(jobs, o.cronJobs.In(namespace, ""), o.waiters[namespace])
		}
		for i, m := range s.matches {
			if by := unseenBy[m.version.UID]; by != "" {
				s.matches[i].end = &ending{outcome: m.end.outcome, time: m.end.time, unseenBy: by}
			}
		}
	}
}

func findUnseen(jobs []*Object, cronJobs []cronJob, waiters []policy.Waiter) map[types.UID]string {
	unseenBy := map[types.UID]string{}
	for _, cron := range cronJobs {
		for _, job := range cron.active {
			unseenBy[job.UID] = cron.ref.String()
		}
	}
	if len(waiters) == 0 {
		return unseenBy
	}
	jobs = slices.DeleteFunc(jobs, func(job *Object) bool { return job.end.outcome == unfinished })
	finished := make([]policy.FinishedJob, len(jobs))
	for i, job := range jobs {
		finished[i] = job.asAfterJobSeesIt()
	}
	for _, waiter := range waiters {
		for _, i := range waiter.Needs(finished) {
			unseenBy[jobs[i].version.UID] = waiter.Ref.String()
		}
	}
	return unseenBy
}

func (o *Object) asAfterJobSeesIt() policy.FinishedJob {
	outcome := v1alpha1.JobSucceeded
	if o.end.outcome == Failed {
		outcome = v1alpha1.JobFailed
	}
	return policy.FinishedJob{Name: o.name, Labels: o.labels, Outcome: outcome, Time: o.end.time}
}
