package cleanup

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/pass"
	"upkeep.dev/upkeep/internal/policy"
)

// This file joins a namespace's Jobs to the policies that match them. It makes no requests.

// Matched is what there is to decide about in one namespace.
type Matched struct {
	Candidates []Candidate
	// Warnings are by the policy as it is stored.
	Warnings map[*policy.Cleanup][]string

	// overspent are the policies that used up their share of the time, and so count as invalid here.
	overspent []*Policy
}

// A Candidate is a finished Job that some policy matches.
type Candidate struct {
	*Job
	// policies are those that match it, the namespaced ones first.
	policies []*Policy
	// unseenBy names a CronJob or a policy that has yet to see that the Job has finished.
	unseenBy string
}

// Match applies each policy that acts in the namespace to the Jobs there, within its share of the time.
func (o *Observation) Match(namespace string, now time.Time) Matched {
	m := Matched{Warnings: map[*policy.Cleanup][]string{}}
	for _, jobs := range o.jobs {
		for _, job := range jobs.In(namespace, "") {
			m.Candidates = append(m.Candidates, Candidate{Job: job})
		}
	}
	cronJobs := o.cronJobs.In(namespace, "")
	for _, p := range slices.Concat(o.Policies[namespace], o.Policies[""]) {
		if p.reach.Includes(namespace, o.namespaceLabels) {
			m.addPolicy(p, now)
			m.Warnings[p.Cleanup] = historyWarnings(p, cronJobs)
		}
	}
	m.markUnseen(cronJobs, o.waiters[namespace])
	m.Candidates = slices.DeleteFunc(m.Candidates, func(c Candidate) bool { return len(c.policies) == 0 })
	return m
}

func (m *Matched) addPolicy(p *Policy, now time.Time) {
	share := pass.NewShare(p, now)
	matches := make([]bool, len(m.Candidates))
	for i, c := range m.Candidates {
		share.Spend(func() { matches[i] = p.matches(c.name, c.labels) })
	}
	isOverspent := share.Err() != nil
	if isOverspent {
		p = new(*p) // a cluster-wide policy is in use in other namespaces too
		p.Invalid = share.Err()
		m.overspent = append(m.overspent, p)
	}
	for i := range m.Candidates {
		// What an overspent policy means is not known, so it keeps every Job.
		if matches[i] || isOverspent {
			m.Candidates[i].policies = append(m.Candidates[i].policies, p)
		}
	}
}

func (m *Matched) markUnseen(cronJobs []cronJob, waiters []policy.Waiter) {
	stillActive := map[types.UID]kube.Ref{}
	for _, cron := range cronJobs {
		for _, job := range cron.active {
			stillActive[job.UID] = cron.ref
		}
	}
	for i, c := range m.Candidates {
		if cron, isActive := stillActive[c.version.UID]; isActive {
			m.Candidates[i].unseenBy = cron.String()
		}
	}
	if len(waiters) == 0 {
		return
	}
	jobs := make([]policy.FinishedJob, len(m.Candidates))
	for i, c := range m.Candidates {
		jobs[i] = c.asAfterJobSeesIt()
	}
	for _, waiter := range waiters {
		for _, i := range waiter.Needs(jobs) {
			m.Candidates[i].unseenBy = waiter.Ref.String()
		}
	}
}

func (j *Job) asAfterJobSeesIt() policy.FinishedJob {
	outcome := v1alpha1.JobSucceeded
	if j.outcome == Failed {
		outcome = v1alpha1.JobFailed
	}
	return policy.FinishedJob{Name: j.name, Labels: j.labels, Outcome: outcome, Time: j.finished}
}
