package verdict

import (
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"upkeep.dev/upkeep/functions/cleanup/kinds"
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
	matches []Match
}

// A Match is an object, with its ending as the entry sees it.
type Match struct {
	*kinds.Object
	End *kinds.Ending
}

// match applies each policy to the objects of the kinds that have been read.
func (n Namespace) match() []selection {
	var all []selection
	for _, p := range n.Policies {
		budget := reconcile.NewBudget(p, n.Now)
		for _, e := range p.Entries {
			if read, isRead := n.Readings[e.Kind]; isRead {
				all = append(all, e.selectFrom(read, n.Name, budget))
			}
		}
	}
	n.markUnseen(all)
	return all
}

func (e *Entry) selectFrom(read kinds.Reading, namespace string, budget *reconcile.Budget) selection {
	if err := read.ErrIn(namespace); err != nil {
		return selection{entry: e, err: unavailable(e, read.Kind, err)}
	}
	objects := read.In(namespace)
	if read.Kind.Resource.ClusterScoped {
		// A Namespace goes by the labels of the version that would be deleted, which may be newer than the list of labels.
		objects = slices.DeleteFunc(objects, func(o *kinds.Object) bool {
			return !e.Policy.Reach.Includes(o.Name, policy.NamespaceLabels{o.Name: o.Labels})
		})
	}
	s := e.selectAmong(objects, budget)
	if err := policy.CheckPlural(read.Kind.Resource, e.spec.Resource); err != nil && s.err == nil {
		s.err = unavailable(e, read.Kind, err)
	}
	return s
}

func (e *Entry) selectAmong(objects []*kinds.Object, budget *reconcile.Budget) selection {
	s := selection{entry: e}
	for _, object := range objects {
		budget.Spend(func() {
			if e.matches(object.Name, object.Labels) {
				s.matches = append(s.matches, Match{Object: object, End: e.endOf(object)})
			}
		})
	}
	if s.err = budget.Err(); s.err != nil {
		// What a policy means that has used up its budget is not known, so it keeps everything.
		s.matches = nil
		for _, object := range objects {
			s.matches = append(s.matches, Match{Object: object, End: &object.End})
		}
	}
	return s
}

// markUnseen notes the Jobs that a CronJob or an afterJob policy has yet to see finish.
func (n Namespace) markUnseen(selections []selection) {
	var unseenBy map[types.UID]string
	for _, s := range selections {
		if s.entry.Kind != kube.Jobs.GroupKind() {
			continue
		}
		if unseenBy == nil {
			unseenBy = findUnseen(n.Readings[s.entry.Kind].In(n.Name), n.CronJobs, n.Waiters)
		}
		for i, m := range s.matches {
			if by := unseenBy[m.Version.UID]; by != "" {
				s.matches[i].End = &kinds.Ending{Outcome: m.End.Outcome, Time: m.End.Time, UnseenBy: by}
			}
		}
	}
}

func findUnseen(jobs []*kinds.Object, cronJobs []kinds.CronJob, waiters []policy.Waiter) map[types.UID]string {
	unseenBy := map[types.UID]string{}
	for _, cron := range cronJobs {
		for _, job := range cron.Active {
			unseenBy[job.UID] = cron.Ref.String()
		}
	}
	if len(waiters) == 0 {
		return unseenBy
	}
	jobs = slices.DeleteFunc(jobs, func(job *kinds.Object) bool { return job.End.Outcome == kinds.Unfinished })
	finished := make([]policy.FinishedJob, len(jobs))
	for i, job := range jobs {
		finished[i] = job.AsAfterJobSeesIt()
	}
	for _, waiter := range waiters {
		for _, i := range waiter.Needs(finished) {
			unseenBy[jobs[i].Version.UID] = waiter.Ref.String()
		}
	}
	return unseenBy
}
