package cleanup

import (
	"cmp"
	"context"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/duration"
)

// +kubebuilder:rbac:groups=batch,resources=jobs,verbs=get;list;delete

// A kind says how to read the finished work of one kind.
type kind struct {
	resource kube.Resource
	// gather reads the objects that are finished. Their labels take much memory, so they are kept only on request.
	gather func(ctx context.Context, c *kube.Client, queries []kube.Query, withLabels bool) kube.Gathered[*Job]
}

var kinds = []kind{
	{resource: kube.Jobs, gather: gatherJobs},
}

// An Outcome is how a Job ended.
type Outcome uint8

// The outcomes.
const (
	Succeeded Outcome = iota
	Failed
)

// Outcomes lists them all.
var Outcomes = []Outcome{Succeeded, Failed}

func (o Outcome) String() string {
	if o == Failed {
		return "failed"
	}
	return "succeeded"
}

// Job is what deciding needs of a piece of finished work. A pass holds one for each, so it is small.
type Job struct {
	resource        *kube.Resource
	namespace, name string
	version         kube.Version
	labels          labels.Set
	finished        time.Time
	outcome         Outcome
	// ownTTL comes from an annotation, and replaces the policy's.
	ownTTL *time.Duration
	// cronJob names the one that made it. keepLast counts for each.
	cronJob string
	// exempt says why no policy may delete it.
	exempt *Reason
	// recreatedBy names what would create and run it again.
	recreatedBy string
}

func (j *Job) ref() kube.Ref {
	return j.resource.Ref(j.namespace, j.name)
}

func (j *Job) String() string {
	return j.ref().String()
}

func gatherJobs(ctx context.Context, c *kube.Client, queries []kube.Query, withLabels bool) kube.Gathered[*Job] {
	return kube.Gather(ctx, c, kube.Jobs, queries, func(source *batchv1.Job) (*Job, bool) {
		job, isFinished := readJob(source)
		if isFinished && !withLabels {
			job.labels = nil
		}
		return job, isFinished
	})
}

// readJob returns false for a Job that is not finished, or is being deleted.
func readJob(source *batchv1.Job) (*Job, bool) {
	end := kube.TerminalCondition(source)
	if end == nil || source.DeletionTimestamp != nil {
		return nil, false
	}
	job := &Job{
		resource:  &kube.Jobs,
		namespace: source.Namespace,
		name:      source.Name,
		version:   kube.VersionOf(source),
		labels:    source.Labels,
		finished:  end.LastTransitionTime.UTC(),
	}
	if end.Type == batchv1.JobFailed {
		job.outcome = Failed
	}
	var badAnnotation *Reason
	job.ownTTL, badAnnotation = readOwnTTL(source.Annotations, job.outcome)
	job.exempt = cmp.Or(exemption(source, job.finished), badAnnotation)

	owner := metav1.GetControllerOf(source)
	switch {
	case owner == nil:
		job.recreatedBy = deployToolOf(source.ObjectMeta)
	case owner.Kind == kube.CronJobs.Kind && strings.HasPrefix(owner.APIVersion, kube.CronJobs.Group+"/"):
		job.cronJob = owner.Name // a CronJob makes no Job twice, whatever marks its Jobs inherit
	default:
		job.recreatedBy = owner.Kind + " " + owner.Name
	}
	return job, true
}

var ttlAnnotations = map[Outcome]string{
	Succeeded: v1alpha1.AnnotationTTLSucceeded,
	Failed:    v1alpha1.AnnotationTTLFailed,
}

// readOwnTTL returns the TTL in the annotation for that outcome, and a reason if either annotation cannot be read.
func readOwnTTL(annotations map[string]string, ended Outcome) (ownTTL *time.Duration, bad *Reason) {
	for _, outcome := range Outcomes {
		key := ttlAnnotations[outcome]
		text, isSet := annotations[key]
		if !isSet {
			continue
		}
		ttl, err := duration.Parse(text)
		if err != nil {
			bad = because(reasonBadAnnotation,
				"its annotation %s is not a duration like 90s, 1h30m or 7d; correct or remove it", key)
		} else if outcome == ended {
			ownTTL = &ttl
		}
	}
	return ownTTL, bad
}

func exemption(job *batchv1.Job, finished time.Time) *Reason {
	switch {
	case policy.IsMarkedKeep(job):
		return because("Marked", "it is marked %s", v1alpha1.Keep)
	case metav1.HasLabel(job.ObjectMeta, v1alpha1.LabelSchedule):
		return because("Backup", "it is a backup, which only its schedule's retention removes")
	case metav1.HasLabel(job.ObjectMeta, v1alpha1.LabelSpread):
		return because("MemberJob", "it is a share of a spread Job, and goes with that")
	case finished.IsZero():
		return because("NoFinishTime", "its terminal condition has no time to count from")
	}
	return nil
}

// deployTools lists the marks, beside Argo CD's tracking, of Jobs that a deploy tool creates again when they are gone.
var deployTools = []struct{ name, label, annotation string }{
	{name: "Argo CD", annotation: "argocd.argoproj.io/hook"},
	{name: "Flux", label: "kustomize.toolkit.fluxcd.io/name"},
	{name: "Flux", label: "helm.toolkit.fluxcd.io/name"},
	{name: "Helm", annotation: "meta.helm.sh/release-name"},
	{name: "Helm", annotation: "helm.sh/hook"},
}

func deployToolOf(object metav1.ObjectMeta) string {
	if policy.IsTrackedByArgo(&object) {
		return "Argo CD"
	}
	for _, tool := range deployTools {
		if metav1.HasLabel(object, tool.label) || metav1.HasAnnotation(object, tool.annotation) {
			return tool.name
		}
	}
	return ""
}
