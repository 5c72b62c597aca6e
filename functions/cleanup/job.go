package cleanup

import (
	"time"

	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
)

// job is what deciding needs of a finished Job. A pass holds one for each, so it is small.
type job struct {
	namespace, name string
	version         kube.Version
	finished        time.Time
	failed          bool
	plans           []*plan // those that match it

	keep      bool   // marked hands off
	ours      bool   // a backup that Upkeep made
	awaitedBy string // the policy that has yet to record it as a slot
	manager   string // what would create and run it again
}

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
func finished(j *batchv1.Job) bool { return kube.Terminal(j) != nil && j.DeletionTimestamp == nil }

// readJob returns false for a Job that is not finished, or that no plan matches.
func readJob(j *batchv1.Job, plans []*plan, waiters []policy.Waiter) (*job, bool) {
	if !finished(j) {
		return nil, false
	}
	end := kube.Terminal(j)
	out := &job{
		namespace: j.Namespace, name: j.Name, version: kube.VersionOf(j),
		finished: end.LastTransitionTime.UTC(), failed: end.Type == batchv1.JobFailed,
		keep: kube.Kept(j), ours: metav1.HasLabel(j.ObjectMeta, v1alpha1.LabelSchedule),
	}
	for _, p := range plans {
		if p.matches(j) {
			out.plans = append(out.plans, p)
		}
	}
	for _, w := range waiters {
		if w.Awaits(j) {
			out.awaitedBy = w.Ref.String()
		}
	}
	if owner := metav1.GetControllerOf(j); owner == nil {
		out.manager = manager(j)
	} else if owner.Kind != "CronJob" || owner.APIVersion != "batch/v1" {
		out.manager = owner.Kind + " " + owner.Name
	}
	return out, len(out.plans) > 0
}

func manager(j *batchv1.Job) string {
	for _, m := range managers {
		if metav1.HasLabel(j.ObjectMeta, m.label) || metav1.HasAnnotation(j.ObjectMeta, m.annotation) {
			return m.name
		}
	}
	return ""
}
