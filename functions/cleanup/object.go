package cleanup

import (
	"cmp"
	"regexp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// An Object is what deciding needs of one. A pass holds one for each, so it is small.
type Object struct {
	kind            *kind
	namespace, name string
	version         kube.Version
	created         time.Time
	labels          labels.Set
	marks           marks
	end             ending
	// fields are kept for a kind whose ending an entry's outcome has to find.
	fields map[string]any
	// group is that for which keepLast counts, such as the CronJob that made it.
	group string
	// exempt says why no policy may delete it.
	exempt *Reason
	// recreatedBy names what would create it again.
	recreatedBy   string
	hasController bool
	// isNotMissed says that its controller does not make it again once it has finished.
	isNotMissed bool
}

// Ref returns its address.
func (o *Object) Ref() kube.Ref {
	return o.kind.resource.Ref(o.namespace, o.name)
}

func (o *Object) String() string {
	return o.Ref().String()
}

// home is the namespace whose team it belongs to. That of a Namespace is itself.
func (o *Object) home() string {
	return cmp.Or(o.namespace, o.name)
}

func newObject(k *kind, source metav1.Object, end ending) *Object {
	if k.resource == kube.Namespaces {
		dropMarksOfOriginal(source)
	}
	o := &Object{
		kind:      k,
		namespace: source.GetNamespace(),
		name:      source.GetName(),
		version:   kube.VersionOf(source),
		created:   source.GetCreationTimestamp().UTC(),
		labels:    source.GetLabels(),
		marks:     marksOf(source),
		end:       end,
		exempt:    exemption(k, source),
	}
	if k.groupOf != nil {
		o.group = k.groupOf(source)
	}
	controller := metav1.GetControllerOfNoCopy(source)
	if controller == nil {
		if !k.inheritsMarks || policy.MayBeWrittenByDeployTool(source) {
			o.recreatedBy = deployToolOf(source)
		}
		return o
	}
	o.hasController = true
	o.recreatedBy = controller.Kind + " " + controller.Name
	if o.isNotMissed = isOneOf(*controller, k.notMadeAgainBy); o.isNotMissed {
		o.group = controller.Name
	}
	return o
}

func isOneOf(owner metav1.OwnerReference, kinds []schema.GroupKind) bool {
	return slices.Contains(kinds, schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).GroupKind())
}

func exemption(k *kind, source metav1.Object) *Reason {
	_, isMemberJob := source.GetLabels()[v1alpha1.LabelSpread]
	_, isStep := source.GetLabels()[v1alpha1.LabelDrill]
	switch {
	case source.GetDeletionTimestamp() != nil && len(source.GetFinalizers()) > 0:
		return because("Terminating", "it was deleted at %s, and waits for finalizer %s",
			instant.Format(source.GetDeletionTimestamp().Time), source.GetFinalizers()[0])
	case source.GetDeletionTimestamp() != nil && k.resource == kube.Namespaces:
		return because("Terminating", "it was deleted at %s, and something in it does not go",
			instant.Format(source.GetDeletionTimestamp().Time))
	case policy.IsMarkedKeep(source):
		return because("Marked", "it is marked %s", v1alpha1.Keep)
	case k.resource.Group == v1alpha1.GroupVersion.Group:
		return because(reasonProtected, "it is one of Upkeep's own")
	case isBackup(source):
		return because("Backup", "it is a backup, which only its schedule's retention removes")
	case isStep:
		return because("Backup", "it is a step of a drill, which removes it")
	case isMemberJob:
		return because("MemberJob", "it is a share of a spread Job, and goes with that")
	}
	for _, owner := range source.GetOwnerReferences() {
		if isOneOf(owner, k.partOf) {
			return because("Owned", "it is part of %s %s, and goes with that", owner.Kind, owner.Name)
		}
	}
	return nil
}

// slotInName is what the name of each of Upkeep's backups has in it.
var slotInName = regexp.MustCompile(`-\d{8}t\d{6}`)

// isBackup also takes in what CloudNativePG and Velero have made for one, such as its snapshots.
func isBackup(source metav1.Object) bool {
	set := source.GetLabels()
	_, hasSchedule := set[v1alpha1.LabelSchedule]
	isSnapshot := func(label string) bool { return slotInName.MatchString(set[label]) }
	// Velero gives that label to all that it restores, too, and then one with the restore's name beside it.
	isRestored := set["velero.io/restore-name"] != ""
	return hasSchedule || isSnapshot("cnpg.io/backupName") || isSnapshot("velero.io/backup-name") && !isRestored
}

// deployTools lists the marks, beside Argo CD's tracking, of objects that a deploy tool creates again when they are gone.
var deployTools = []struct{ name, label, annotation string }{
	{name: "Argo CD", annotation: "argocd.argoproj.io/hook"},
	{name: "Flux", label: "kustomize.toolkit.fluxcd.io/name"},
	{name: "Flux", label: "helm.toolkit.fluxcd.io/name"},
	{name: "Helm", annotation: "meta.helm.sh/release-name"},
	{name: "Helm", annotation: "helm.sh/hook"},
}

func deployToolOf(source metav1.Object) string {
	if policy.IsTrackedByArgo(source) {
		return "Argo CD"
	}
	for _, tool := range deployTools {
		_, hasLabel := source.GetLabels()[tool.label]
		_, hasAnnotation := source.GetAnnotations()[tool.annotation]
		if hasLabel || hasAnnotation {
			return tool.name
		}
	}
	return ""
}
