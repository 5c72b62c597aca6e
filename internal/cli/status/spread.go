package status

import (
	"context"
	"encoding/json"
	"fmt"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/spread/planner"
	"upkeep.dev/upkeep/internal/cli/program"
	"upkeep.dev/upkeep/internal/cli/shell"
	"upkeep.dev/upkeep/internal/kube"
)

// A SpreadJob is a Job that is split across clusters.
type SpreadJob struct {
	program.ID
	// State is Waiting, Running, HeldUp, Suspended, Complete or Failed.
	State   string  `json:"state"`
	Message string  `json:"message,omitempty"`
	Shares  []Share `json:"shares"`
}

// A Share is the part of one that runs in one member.
type Share struct {
	Member string `json:"member"`
	Job    string `json:"job"`
	// State is Waiting, Running, Suspended or HeldUp, or how it has ended.
	State       string `json:"state"`
	Completions int32  `json:"completions"`
	Active      int32  `json:"active"`
	Succeeded   int32  `json:"succeeded"`
	Failed      int32  `json:"failed"`
	// Logs is a command. It takes the member's name to be that of the user's context for it.
	Logs string `json:"logs"`
}

// Progress is like "3 of 8 done, 2 active".
func (s Share) Progress() string {
	progress := fmt.Sprintf("%d done", s.Succeeded)
	if s.Completions > 0 {
		progress = fmt.Sprintf("%d of %d done", s.Succeeded, s.Completions)
	}
	if s.Active > 0 {
		progress += fmt.Sprintf(", %d active", s.Active)
	}
	if s.Failed > 0 {
		progress += fmt.Sprintf(", %d failed", s.Failed)
	}
	return progress
}

// ListSpreadJobs reads all Jobs of a namespace, or of any, since no selector finds those that are spread.
func ListSpreadJobs(ctx context.Context, c *kube.Client, namespace string) ([]SpreadJob, error) {
	return kube.List(ctx, c, kube.Jobs, kube.Query{Namespace: namespace}, func(job *batchv1.Job) (SpreadJob, bool) {
		if ptr.Deref(job.Spec.ManagedBy, "") != v1alpha1.SpreadManager {
			return SpreadJob{}, false
		}
		return spreadJobOf(job), true
	})
}

func spreadJobOf(job *batchv1.Job) SpreadJob {
	conditions := map[batchv1.JobConditionType]batchv1.JobCondition{}
	for _, c := range job.Status.Conditions {
		conditions[c.Type] = c
	}
	spread := SpreadJob{ID: program.IDOf(kube.Jobs.Of(job)), Shares: []Share{}}
	placed, isSeen := conditions[v1alpha1.ConditionSpread]
	switch end := kube.TerminalCondition(job); {
	case end != nil:
		spread.State, spread.Message = string(end.Type), end.Message
	case !isSeen:
		spread.State, spread.Message = "Waiting", "Upkeep has not seen it yet; if that lasts, check that spread is running"
	case ptr.Deref(job.Spec.Suspend, false):
		spread.State = "Suspended"
	case placed.Status != corev1.ConditionTrue:
		spread.State, spread.Message = "HeldUp", placed.Message
	default:
		spread.State = "Running"
	}

	var plan planner.Plan
	_ = json.Unmarshal([]byte(conditions[v1alpha1.ConditionPlan].Message), &plan) // until it is placed, there is none
	for _, s := range plan.Shares {
		spread.Shares = append(spread.Shares, Share{
			Member:      s.Member,
			Job:         s.Job,
			State:       stateOf(s),
			Completions: s.Completions,
			Active:      s.Active,
			Succeeded:   s.Succeeded,
			Failed:      s.Failed,
			Logs:        shell.Command{"kubectl", "logs", "--context", s.Member, "-n", job.Namespace, "job/" + s.Job}.String(),
		})
	}
	return spread
}

func stateOf(s planner.Share) string {
	switch {
	case !s.IsOpen():
		return string(s.End)
	case s.HeldUp:
		return "HeldUp"
	case s.UID == "":
		return "Waiting"
	case s.Suspended:
		return "Suspended"
	}
	return "Running"
}
