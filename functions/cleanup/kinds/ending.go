package kinds

import (
	"cmp"
	"slices"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"upkeep.dev/upkeep/internal/fieldpath"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// This file tells, for each kind of work, whether it has finished, how and when.

// An Outcome is how a piece of work ended.
type Outcome uint8

// The outcomes.
const (
	Unfinished Outcome = iota
	Succeeded
	Failed
)

// Outcomes lists those of finished work.
var Outcomes = []Outcome{Succeeded, Failed}

func (o Outcome) String() string {
	if o == Failed {
		return "failed"
	}
	return "succeeded"
}

// An Ending is how and when a piece of work finished. The zero value is work that has not.
type Ending struct {
	Outcome Outcome
	Time    time.Time
	// UnseenBy names a controller or a policy that has yet to see it.
	UnseenBy string
}

// IsRealTime is false of the zero time, and of the start of 1970, which programs write for a time that they do not know.
func IsRealTime(t time.Time) bool {
	return t.Year() > 1970
}

// EndOfJob goes by the Job's terminal condition.
func EndOfJob(job *batchv1.Job) Ending {
	condition := kube.TerminalCondition(job)
	switch {
	case condition == nil:
		return Ending{}
	case condition.Type == batchv1.JobFailed:
		return Ending{Outcome: Failed, Time: condition.LastTransitionTime.UTC()}
	}
	return Ending{Outcome: Succeeded, Time: condition.LastTransitionTime.UTC()}
}

var podOutcomes = map[corev1.PodPhase]Outcome{corev1.PodSucceeded: Succeeded, corev1.PodFailed: Failed}

func endOfPod(pod *corev1.Pod) Ending {
	return Ending{Outcome: podOutcomes[pod.Status.Phase], Time: podFinishTime(pod).UTC()}
}

// podFinishTime is when the last container ended. An evicted pod may not say, and then its conditions do.
func podFinishTime(pod *corev1.Pod) time.Time {
	var last time.Time
	allHaveSaid := len(pod.Status.ContainerStatuses) > 0
	for _, container := range slices.Concat(pod.Status.ContainerStatuses, pod.Status.InitContainerStatuses) {
		if ended := container.State.Terminated; ended != nil && IsRealTime(ended.FinishedAt.Time) {
			last = instant.Latest(last, ended.FinishedAt.Time)
		} else {
			allHaveSaid = false
		}
	}
	if allHaveSaid {
		return last
	}
	if len(pod.Status.Conditions) == 0 {
		// A pod that its node has turned down has nothing but the time of that write.
		return instant.Latest(last, kube.LastWrite(pod, "status"), instant.OrZero(pod.Status.StartTime))
	}
	for _, condition := range pod.Status.Conditions {
		last = instant.Latest(last, condition.LastTransitionTime.Time)
	}
	return last
}

// A tektonRun is a PipelineRun or a TaskRun.
type tektonRun struct {
	metav1.ObjectMeta `json:"metadata"`
	Status            struct {
		Conditions     []tektonCondition `json:"conditions"`
		CompletionTime lenientTime       `json:"completionTime"`
	} `json:"status"`
}

type tektonCondition struct {
	Type   string `json:"type"`
	Status string `json:"status"`
}

var tektonOutcomes = map[tektonCondition]Outcome{
	{Type: "Succeeded", Status: "True"}:  Succeeded,
	{Type: "Succeeded", Status: "False"}: Failed,
}

func endOfTektonRun(run *tektonRun) Ending {
	for _, condition := range run.Status.Conditions {
		if outcome, isFinal := tektonOutcomes[condition]; isFinal {
			return Ending{Outcome: outcome, Time: run.Status.CompletionTime.orZero()}
		}
	}
	return Ending{}
}

// tektonGroup goes by a label. Tekton gives that the run's own name if the pipeline or task is inline, or resolved.
func tektonGroup(label string) func(metav1.Object) string {
	return func(run metav1.Object) string {
		if name := run.GetLabels()[label]; name != run.GetName() {
			return name
		}
		return run.GetGenerateName()
	}
}

type workflow struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Template struct {
			Name         string `json:"name"`
			ClusterScope bool   `json:"clusterScope"`
		} `json:"workflowTemplateRef"`
	} `json:"spec"`
	Status struct {
		Phase      string      `json:"phase"`
		FinishedAt lenientTime `json:"finishedAt"`
	} `json:"status"`
}

var workflowOutcomes = map[string]Outcome{"Succeeded": Succeeded, "Failed": Failed, "Error": Failed}

func endOfWorkflow(w *workflow) Ending {
	end := Ending{Outcome: workflowOutcomes[w.Status.Phase], Time: w.Status.FinishedAt.orZero()}
	switch {
	case w.Labels["workflows.argoproj.io/completed"] != "true":
		end.UnseenBy = "Argo's controller"
	case w.Labels["workflows.argoproj.io/workflow-archiving-status"] == "Pending":
		end.UnseenBy = "Argo's archive"
	}
	return end
}

// workflowGroup returns the Workflow's template. One that has no label for it may still refer to it.
func workflowGroup(source metav1.Object) string {
	template := source.GetLabels()["workflows.argoproj.io/workflow-template"]
	clusterTemplate := source.GetLabels()["workflows.argoproj.io/cluster-workflow-template"]
	if w, isWhole := source.(*workflow); isWhole && w.Spec.Template.ClusterScope {
		clusterTemplate = cmp.Or(clusterTemplate, w.Spec.Template.Name)
	} else if isWhole {
		template = cmp.Or(template, w.Spec.Template.Name)
	}
	if clusterTemplate != "" {
		return "cluster/" + clusterTemplate
	}
	return template
}

// A lenientTime is read as text, so that one object with a bad time does not fail the list that it is in.
type lenientTime string

func (t lenientTime) orZero() time.Time {
	parsed, _ := time.Parse(time.RFC3339, string(t))
	return parsed.UTC()
}

// OutcomePaths are an entry's outcome, for a kind that is not built in.
type OutcomePaths struct {
	Succeeded, Failed fieldpath.Match
	FinishedAt        fieldpath.Path
}

// EndOf returns how the object with those fields has ended.
func (p *OutcomePaths) EndOf(fields map[string]any) Ending {
	switch {
	case p.Failed.Holds(fields): // where both hold, the TTL for failures is the one that people make longer
		return Ending{Outcome: Failed, Time: p.FinishedAt.Time(fields).UTC()}
	case p.Succeeded.Holds(fields):
		return Ending{Outcome: Succeeded, Time: p.FinishedAt.Time(fields).UTC()}
	}
	return Ending{}
}

// NeedsOnlyStatus reports whether the rest of an object may be dropped when it is read.
func (p *OutcomePaths) NeedsOnlyStatus() bool {
	return !slices.ContainsFunc([]fieldpath.Path{p.Succeeded.Field, p.Failed.Field, p.FinishedAt}, func(path fieldpath.Path) bool {
		return path != "" && !strings.HasPrefix(string(path), ".status.")
	})
}
