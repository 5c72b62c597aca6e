package backups

import (
	"cmp"
	"slices"
	"time"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/backup/kinds"
	"upkeep.dev/upkeep/functions/backup/retention"
	"upkeep.dev/upkeep/functions/backup/run"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// This file starts from the data, and says what backs it up. It makes no request.

// The states of some data, from the best to the worst. Excluded stands apart.
const (
	Verified  = "Verified"
	BackedUp  = "BackedUp"
	Unknown   = "Unknown"
	Stale     = "Stale"
	Uncovered = "Uncovered"
	Excluded  = "Excluded"
)

var statesInOrder = []string{Verified, BackedUp, Unknown, Stale, Uncovered}

// A Coverage is one line of --coverage. docs/reference/cli.md promises these fields.
type Coverage struct {
	Namespace    string     `json:"namespace"`
	Kind         string     `json:"kind"`
	Name         string     `json:"name"`
	Schedule     string     `json:"schedule"`
	LastSuccess  *time.Time `json:"lastSuccess"`
	LastVerified *time.Time `json:"lastVerified"`
	State        string     `json:"state"`
	// Why explains a state other than Verified and BackedUp.
	Why string `json:"why,omitempty"`
}

// IsInOrder reports whether the data is known to be backed up, or needs no backup.
func (c Coverage) IsInOrder() bool {
	return c.State == Verified || c.State == BackedUp || c.State == Excluded
}

// Data is a PersistentVolumeClaim, or a CloudNativePG Cluster, which has those of its fields that it can.
type Data struct {
	Ref kube.Ref
	run.PVC
}

// postgresCluster names the one that the data is, or is a volume of.
func (d Data) postgresCluster() string {
	if d.Ref.Resource == kube.PVCs {
		return d.Labels["cnpg.io/cluster"]
	}
	return d.Name
}

// A cover is a schedule, with its successes.
type cover struct {
	*run.Schedule
	// byPVC has those of the backups that name no PVC under the empty name. Each list is newest first.
	byPVC map[string][]run.Judged
	// source and postgres are what its template names.
	source, postgres string
}

func newCover(s *run.Schedule, now time.Time) cover {
	c := cover{Schedule: s, byPVC: map[string][]run.Judged{}, source: s.SourcePVC(), postgres: s.PostgresCluster()}
	for _, b := range run.Decide(s, now).Backups {
		if b.Outcome != retention.Succeeded || b.Deleting {
			continue
		}
		c.byPVC[b.PVC] = append(c.byPVC[b.PVC], b)
		for _, m := range b.Members {
			c.byPVC[m.PVC] = append(c.byPVC[m.PVC], b)
		}
	}
	return c
}

// CoverageOf returns a line for each piece of data. The schedules may be of any namespace.
func CoverageOf(data []Data, schedules []*run.Schedule, now time.Time) []Coverage {
	byNamespace := map[string][]cover{}
	var veleros []cover
	for _, s := range schedules {
		switch {
		case s.Invalid != nil || s.Spec.DryRun:
		case kinds.IsVelero(s.Spec.Template):
			veleros = append(veleros, cover{Schedule: s})
		default:
			byNamespace[s.Namespace] = append(byNamespace[s.Namespace], newCover(s, now))
		}
	}
	lines := []Coverage{}
	for _, d := range data {
		best := Coverage{State: Uncovered, Why: "no schedule backs it up"}
		for _, c := range slices.Concat(byNamespace[d.Ref.Namespace], veleros) {
			line := c.of(d, now)
			if line.State != "" && slices.Index(statesInOrder, line.State) < slices.Index(statesInOrder, best.State) {
				best = line
			}
		}
		switch {
		case d.IsExcluded:
			best = Coverage{State: Excluded, Why: "it has annotation " + v1alpha1.AnnotationBackup + `: "false"`}
		case !d.HasVolume && best.LastSuccess == nil:
			best = Coverage{State: Excluded, Why: "it has never been bound, and so has no data"}
		}
		best.Namespace, best.Kind, best.Name = d.Ref.Namespace, d.Ref.Kind, d.Name
		lines = append(lines, best)
	}
	return lines
}

// of returns no state if the schedule does not back that up.
func (c cover) of(d Data, now time.Time) Coverage {
	isPVC := d.Ref.Resource == kube.PVCs
	switch {
	case kinds.IsVelero(c.Spec.Template):
		if c.VeleroIncludes(d.Ref.Namespace) {
			return Coverage{Schedule: c.Namespace + "/" + c.Name, State: Unknown, Why: "only Velero knows whether its backups hold the data"}
		}
	case c.SelectsPVCs():
		if isPVC && c.ClaimSelector.Matches(d.Labels) {
			return c.judge(c.byPVC[d.Name], d, now)
		}
	case c.source != "" || c.postgres != "":
		if isPVC && d.Name == c.source || c.postgres != "" && d.postgresCluster() == c.postgres {
			return c.judge(c.byPVC[""], d, now)
		}
	default:
		return Coverage{Schedule: c.Name, State: Unknown, Why: "only its author knows what a " + c.Spec.Template.Kind + " backs up"}
	}
	return Coverage{}
}

func (c cover) judge(successes []run.Judged, d Data, now time.Time) Coverage {
	line := Coverage{Schedule: c.Name}
	if c.ReadFault != nil {
		line.State, line.Why = Unknown, c.ReadFault.Message
		return line
	}
	var newest run.Judged
	for _, b := range slices.Backward(successes) {
		// One from before the PVC was made is of another volume. A Cluster's backup is of no one volume.
		if isOfThis := !b.Finished.Before(d.Created) || c.postgres != "" && d.Ref.Resource == kube.PVCs; !isOfThis {
			continue
		}
		newest, line.LastSuccess = b, &b.Finished
		if b.Verified {
			line.LastVerified = &b.Finished
		}
	}
	if line.LastSuccess == nil {
		line.State, line.Why = Stale, "it has no backup that has succeeded"
		return line
	}
	staleAt, verifiedUntil := c.StaleAt(*newest.Backup), instant.OrZero(c.Status.VerifiedUntil)
	switch {
	case staleAt.IsZero():
		line.State, line.Why = Unknown, "no slot of its schedule can be foreseen; set freshWithin, to say how old a backup may be"
	case !staleAt.After(now):
		line.State, line.Why = Stale, "a newer backup was due by "+instant.Format(staleAt)
	case line.LastVerified != nil && c.Drill != nil && !now.After(cmp.Or(verifiedUntil, now)) && !c.hasFailedItsDrill(d):
		line.State = Verified
	default:
		line.State = BackedUp
	}
	return line
}

func (c cover) hasFailedItsDrill(d Data) bool {
	isOfIt := func(f v1alpha1.DrillFailure) bool { return f.Claim == "" || f.Claim == d.Name }
	return c.Status.Drill != nil && slices.ContainsFunc(c.Status.Drill.Failures, isOfIt)
}
