package importer

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"upkeep.dev/upkeep/internal/cli/manifest"
	"upkeep.dev/upkeep/internal/cli/validate"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/wording"
)

// This file names the objects that a user might expect to be converted, and that are not.

// choreWords are those that other tools have in the kinds of their schedules and cleanup rules.
var choreWords = []string{"schedule", "cron", "recurring", "cleanup", "cleaner", "janitor", "sleep", "downscale"}

// scheduleKinds are those that have none of the words.
var scheduleKinds = []string{
	"BackupConfiguration.stash.appscode.com", "BackupConfiguration.core.kubestash.com", "Policy.config.kio.kasten.io",
	"SnapshotGroup.gemini.fairwinds.com", "ReplicationSource.volsync.backube", "DeletingPolicy.policies.kyverno.io",
}

// oldCharts are parts of the names of charts whose values can hold schedules or rules.
var oldCharts = []string{"velero", "downscaler", "janitor", "kube-green", "snapscheduler"}

func isChoreKind(kind kube.Resource) bool {
	name := strings.ToLower(kind.Kind)
	hasWord := slices.ContainsFunc(choreWords, func(word string) bool { return strings.Contains(name, word) })
	// The group of every CRD has a dot in it.
	return hasWord && strings.Contains(kind.Group, ".") || slices.Contains(scheduleKinds, kind.GroupKind().String())
}

func (in *importer) warnOfTheRest() {
	var cronJobs []string
	for _, object := range in.Objects {
		kind := kube.Resource{Group: kindOf(object).Group, Kind: object.GetKind()}
		switch {
		case hasCronTrigger(object):
			in.on(object).warn("its cron trigger is not converted; see KEDA in docs/guides/further-kinds.md")
		case in.used.Has(object):
		case kind.GroupKind() == kube.CronJobs.GroupKind():
			cronJobs = append(cronJobs, path.Join(object.GetNamespace(), object.GetName()))
		case validate.IsForUpkeep(object) || kind.GroupKind() == kube.PingSources.GroupKind():
			in.Unused++
		case isChoreKind(kind) || hasField(object, "spec", "schedule"):
			in.on(object).warn("import cannot convert this kind, of %s", object.GetAPIVersion())
		case installsOldTool(object):
			in.on(object).warn("schedules and rules in its values are not converted; use --from-cluster")
		default:
			in.Unused++
		}
	}
	if len(cronJobs) > 0 {
		in.Warnings = append(in.Warnings,
			fmt.Sprintf(`CronJobs are not converted: %s; for one that makes backups, see "By hand" in docs/guides/migrating.md`,
				wording.FirstFew(cronJobs, ", ")))
	}
}

func hasField(object *manifest.Object, path ...string) bool {
	_, found, _ := unstructured.NestedFieldNoCopy(object.Object, path...)
	return found
}

func hasCronTrigger(object *manifest.Object) bool {
	value, _, _ := unstructured.NestedFieldNoCopy(object.Object, "spec", "triggers")
	triggers, _ := value.([]any)
	return kindOf(object).Group == "keda.sh" && slices.ContainsFunc(triggers, func(trigger any) bool {
		fields, _ := trigger.(map[string]any)
		return fields["type"] == "cron"
	})
}

// installsOldTool knows Flux's HelmRelease, and Argo CD's Application.
func installsOldTool(object *manifest.Object) bool {
	fluxChart, _, _ := unstructured.NestedString(object.Object, "spec", "chart", "spec", "chart")
	argoChart, _, _ := unstructured.NestedString(object.Object, "spec", "source", "chart")
	return slices.ContainsFunc(oldCharts, func(name string) bool { return strings.Contains(fluxChart+argoChart, name) })
}
