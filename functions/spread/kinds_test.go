package spread

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"knative.dev/pkg/kmap"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/spread/planner"
)

func TestMarksOfTheHubsToolsAreNotCopied(t *testing.T) {
	for manager, want := range map[string]string{
		"argocd-controller": "[team]",
		"helm":              "[app.kubernetes.io/instance team]",
	} {
		parent := &batchv1.Job{}
		parent.ManagedFields = []metav1.ManagedFieldsEntry{{Manager: manager}}
		parent.Labels = map[string]string{"team": "a", "app.kubernetes.io/instance": "shop", "kueue.x-k8s.io/queue-name": "main"}
		parent.Spec.Template.Labels = map[string]string{"app": "a", "kueue.x-k8s.io/podset": "main"}
		parent.Spec.Template.Annotations = map[string]string{"kueue.x-k8s.io/workload": "job-a"}

		job := memberJob(parent, planner.Share{}, "hub")
		copied := slices.Sorted(maps.Keys(kmap.ExcludeKeys(job.Labels, v1alpha1.LabelSpread, v1alpha1.LabelCluster)))
		if got := fmt.Sprint(copied); got != want {
			t.Errorf("labels of a Job from %s: got %s, want %s", manager, got, want)
		}
		if got := fmt.Sprint(job.Spec.Template.Labels, job.Spec.Template.Annotations); got != "map[app:a] map[]" {
			t.Errorf("marks of its pods: got %s", got)
		}
	}
}
