package kinds

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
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
	Kind            *Kind
	Namespace, Name string
	Version         kube.Version
	Created         time.Time
	Labels          labels.Set
	Marks           Marks
	End             Ending
	// Fields are kept for a kind whose ending an entry's outcome has to find.
	Fields map[string]any
	// Group is that for which keepLast counts, such as the CronJob that made it.
	Group string
	// Exempt says why no policy may delete it.
	Exempt *Reason
	// LastDeploy is set for a Namespace, if an entry has maxIdle.
	LastDeploy *Deploy
	// RecreatedBy names what would create it again.
	RecreatedBy   string
	hasController bool
	// IsNotMissed says that its controller does not make it again once it has finished.
	IsNotMissed bool
}

// Ref returns its address.
func (o *Object) Ref() kube.Ref {
	return o.Kind.Resource.Ref(o.Namespace, o.Name)
}

func (o *Object) String() string {
	return o.Ref().String()
}

// Home is the namespace whose team it belongs to. That of a Namespace is itself.
func (o *Object) Home() string {
	return cmp.Or(o.Namespace, o.Name)
}

// NewObject keeps what deciding needs of an object that has ended that way.
func NewObject(k *Kind, source metav1.Object, end Ending) *Object {
	if k.Resource == kube.Namespaces {
		dropMarksOfOriginal(source)
	}
	o := &Object{
		Kind:      k,
		Namespace: source.GetNamespace(),
		Name:      source.GetName(),
		Version:   kube.VersionOf(source),
		Created:   source.GetCreationTimestamp().UTC(),
		Labels:    source.GetLabels(),
		Marks:     marksOf(source),
		End:       end,
		Exempt:    exemption(k, source),
	}
	if k.groupOf != nil {
		o.Group = k.groupOf(source)
	}
	controller := metav1.GetControllerOfNoCopy(source)
	if controller == nil {
		if !k.inheritsMarks || policy.MayBeWrittenByDeployTool(source) {
			o.RecreatedBy = deployToolOf(source)
		}
		return o
	}
	o.hasController = true
	o.RecreatedBy = controller.Kind + " " + controller.Name
	if o.IsNotMissed = isOneOf(*controller, k.notMadeAgainBy); o.IsNotMissed {
		o.Group = controller.Name
	}
	return o
}

func isOneOf(owner metav1.OwnerReference, kinds []schema.GroupKind) bool {
	return slices.Contains(kinds, schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).GroupKind())
}

func exemption(k *Kind, source metav1.Object) *Reason {
	_, isMemberJob := source.GetLabels()[v1alpha1.LabelSpread]
	isStep := policy.IsStep(source.GetLabels())
	switch {
	case source.GetDeletionTimestamp() != nil && len(source.GetFinalizers()) > 0:
		return Because("Terminating", "it was deleted at %s, and waits for finalizer %s",
			instant.Format(source.GetDeletionTimestamp().Time), source.GetFinalizers()[0])
	case source.GetDeletionTimestamp() != nil && k.Resource == kube.Namespaces:
		return Because("Terminating", "it was deleted at %s, and something in it does not go",
			instant.Format(source.GetDeletionTimestamp().Time))
	case policy.IsMarkedKeep(source):
		return Because("Marked", "it is marked %s", v1alpha1.Keep)
	case k.Resource.Group == v1alpha1.GroupVersion.Group:
		return Because(reasonProtected, "it is one of Upkeep's own")
	case isBackup(source):
		return Because("Backup", "it is a backup, which only its schedule's retention removes")
	case isStep:
		return Because("Backup", "it is a step of a drill, which removes it")
	case isMemberJob:
		return Because("MemberJob", "it is a share of a spread Job, and goes with that")
	}
	for _, owner := range source.GetOwnerReferences() {
		if isOneOf(owner, k.partOf) {
			return Because("Owned", "it is part of %s %s, and goes with that", owner.Kind, owner.Name)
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

// AsAfterJobSeesIt is for a Job that has finished.
func (o *Object) AsAfterJobSeesIt() policy.FinishedJob {
	outcome := v1alpha1.JobSucceeded
	if o.End.Outcome == Failed {
		outcome = v1alpha1.JobFailed
	}
	return policy.FinishedJob{Name: o.Name, Labels: o.Labels, Outcome: outcome, Time: o.End.Time}
}

// HasOwnAnnouncement reports whether there is one for us to withdraw. A controller would only put its copy back.
func (o *Object) HasOwnAnnouncement() bool {
	if o.hasController {
		return o.Marks.has(v1alpha1.LabelAnnounced) && strings.HasPrefix(o.Marks[v1alpha1.LabelAnnounced], string(o.Version.UID))
	}
	return o.Marks.has(v1alpha1.LabelAnnounced) || o.Marks.has(v1alpha1.AnnotationDeletingAt)
}
