package cleanup

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/duration"
)

// An outcome is how a Job ended.
type outcome uint8

const (
	succeeded outcome = iota
	failed
)

func (o outcome) String() string { return [...]string{"succeeded", "failed"}[o] }

var ttlAnnotations = [...]string{succeeded: v1alpha1.AnnotationTTLSucceeded, failed: v1alpha1.AnnotationTTLFailed}

// job is what deciding needs of a finished Job. A pass holds one for each, so it is small.
type job struct {
	namespace, name string
	version         kube.Version
	finished        time.Time
	outcome         outcome
	ttl             *time.Duration // its own
	cronJob         string
	plans           []*plan // those that match it

	exempt  *reason // why no policy may delete it
	manager string  // what would create and run it again
	unseen  string  // who has yet to see that it has finished
}

func (j *job) String() string { return kube.Jobs.Ref(j.namespace, j.name).String() }

// managers lists the marks of Jobs that a deployment tool re-creates when they are gone.
var managers = []struct{ name, label, annotation string }{
	{"Argo CD", "argocd.argoproj.io/instance", "argocd.argoproj.io/tracking-id"},
	{"Argo CD", "", "argocd.argoproj.io/hook"},
	{"Flux", "kustomize.toolkit.fluxcd.io/name", ""},
	{"Flux", "helm.toolkit.fluxcd.io/name", ""},
	{"Helm", "", "meta.helm.sh/release-name"},
	{"Helm", "", "helm.sh/hook"},
}

// finished reports whether a Job is one to decide about.
func finished(j *batchv1.Job) bool {
	return kube.TerminalCondition(j) != nil && j.DeletionTimestamp == nil
}

// readJob returns false for a Job that is not finished, or that no plan matches.
func (w *world) readJob(j *batchv1.Job) (*job, bool) {
	if !finished(j) {
		return nil, false
	}
	end := kube.TerminalCondition(j)
	out := &job{namespace: j.Namespace, name: j.Name, version: kube.VersionOf(j), finished: end.LastTransitionTime.UTC(), plans: w.matching(j.Namespace, j.Name, j.Labels)}
	if end.Type == batchv1.JobFailed {
		out.outcome = failed
	}
	for o, key := range ttlAnnotations {
		if text, ok := j.Annotations[key]; !ok {
			continue
		} else if ttl, err := duration.Parse(text); err != nil {
			out.exempt = &reason{badAnnotation, fmt.Sprintf("its annotation %s is not a duration like 90s, 1h30m or 7d; correct or remove it", key)}
		} else if outcome(o) == out.outcome {
			out.ttl = &ttl
		}
	}
	out.exempt = cmp.Or(exemption(j), out.exempt)
	for _, waiter := range w.waiters[j.Namespace] {
		if waiter.Awaits(j) {
			out.unseen = waiter.Ref.String()
		}
	}
	if owner := metav1.GetControllerOf(j); owner == nil {
		out.manager = manager(j)
	} else if owner.Kind == "CronJob" && strings.HasPrefix(owner.APIVersion, "batch/") {
		out.cronJob = owner.Name
	} else {
		out.manager = owner.Kind + " " + owner.Name
	}
	return out, len(out.plans) > 0
}

func exemption(j *batchv1.Job) *reason {
	switch {
	case policy.IsMarkedKeep(j):
		return &reason{"Marked", "it is marked " + v1alpha1.Keep}
	case metav1.HasLabel(j.ObjectMeta, v1alpha1.LabelSchedule):
		return &reason{"Backup", "it is a backup, which only its schedule's retention removes"}
	case metav1.HasLabel(j.ObjectMeta, v1alpha1.LabelSpread):
		return &reason{"MemberJob", "it is a share of a spread Job, and goes with that"}
	case kube.TerminalCondition(j).LastTransitionTime.IsZero():
		return &reason{"NoFinishTime", "its terminal condition has no time to count from"}
	}
	return nil
}

func manager(j *batchv1.Job) string {
	for _, m := range managers {
		if metav1.HasLabel(j.ObjectMeta, m.label) || metav1.HasAnnotation(j.ObjectMeta, m.annotation) {
			return m.name
		}
	}
	return ""
}
