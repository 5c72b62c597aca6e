package drill

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/sets"
	"knative.dev/pkg/kmap"

	"upkeep.dev/upkeep/api/v1alpha1"
)

// This file goes from a step's template to its object.

const (
	backupVariable   = "$(UPKEEP_BACKUP)"
	backupIDVariable = "$(UPKEEP_BACKUP_ID)"
	drillVariable    = "$(UPKEEP_DRILL)"
)

// nameLength is the most that a drill's name has.
const nameLength = 36

// A Backup is one that a drill can restore.
type Backup struct {
	Name, PVC string
	// ID is what its own operator calls it, and RestoreSize the least size of a volume for it.
	ID, RestoreSize string
	IsVerified      bool
	// HasSnapshotsOfVolumes is for Velero.
	HasSnapshotsOfVolumes bool
}

func variables(drill string, b Backup) map[string]string {
	return map[string]string{
		backupVariable:           b.Name,
		backupIDVariable:         cmp.Or(b.ID, b.Name),
		drillVariable:            drill,
		"$(UPKEEP_CLAIM)":        b.PVC,
		"$(UPKEEP_RESTORE_SIZE)": b.RestoreSize,
	}
}

// nameOf returns a name that fits every kind, that of a Namespace too. The slot in it is what
// has a step's Job wake the function, and the hash keeps one drill's apart from all others'.
func nameOf(s *v1alpha1.BackupSchedule, slot, started time.Time, backup string) string {
	sum := sha256.Sum256(fmt.Appendln(nil, s.UID, backup, started.Unix()))
	return fmt.Sprintf("%s%s-%x", namePrefix(s.Name), slot.UTC().Format(v1alpha1.SlotLayout), sum[:3])
}

// namePrefix is how the names of the steps of a schedule's drills start.
func namePrefix(schedule string) string {
	const room = nameLength - len("-"+v1alpha1.SlotLayout+"-abcdef")
	head := strings.ReplaceAll("drill-"+schedule, ".", "-")
	return strings.TrimRight(head[:min(len(head), room)], "-") + "-"
}

// anyVariable also matches one that is mistyped, or lacks its closing bracket.
var anyVariable = regexp.MustCompile(`\$\((?i:UPKEEP_)\w*\)?`)

// content returns all of the template in which variables are replaced, as a copy that may be edited.
func (s Step) content() map[string]any {
	data, _ := json.Marshal(s.Template) // API types always marshal
	var content map[string]any
	_ = kjson.Unmarshal(data, &content)
	maps.DeleteFunc(content, func(key string, _ any) bool { return key != "metadata" && key != "spec" })
	return content
}

// mapText returns a decoded JSON value with each string value replaced, and shows visitKey each key.
func mapText(value any, replace func(string) string, visitKey func(string)) any {
	switch value := value.(type) {
	case string:
		return replace(value)
	case []any:
		for i, item := range value {
			value[i] = mapText(item, replace, visitKey)
		}
	case map[string]any:
		for key, item := range value {
			visitKey(key)
			value[key] = mapText(item, replace, visitKey)
		}
	}
	return value
}

// usedVariables returns all that looks like one, in the template's values and in its keys.
func (s Step) usedVariables() (inValues, inKeys sets.Set[string]) {
	inValues, inKeys = sets.New[string](), sets.New[string]()
	noteValue := func(text string) string {
		inValues.Insert(anyVariable.FindAllString(text, -1)...)
		return text
	}
	mapText(s.content(), noteValue, func(key string) { inKeys.Insert(anyVariable.FindAllString(key, -1)...) })
	return inValues, inKeys
}

func (s Step) usesTheBackup() bool {
	used, _ := s.usedVariables()
	return used.HasAny(backupVariable, backupIDVariable)
}

func (s Step) checkText() []error {
	var faults []error
	known := sets.KeySet(variables("", Backup{}))
	inValues, inKeys := s.usedVariables()
	for _, unknown := range sets.List(inValues.Difference(known)) {
		faults = append(faults, fmt.Errorf("%s is not one of %s", unknown, strings.Join(sets.List(known), ", ")))
	}
	for _, variable := range sets.List(inKeys) {
		faults = append(faults, fmt.Errorf("%s is in a key, and only values are replaced", variable))
	}
	for _, label := range slices.Sorted(maps.Keys(s.Template.Metadata.Labels)) {
		if label == v1alpha1.LabelSchedule || label == v1alpha1.LabelDrill {
			faults = append(faults, fmt.Errorf("label %s is Upkeep's to set; remove it", label))
		}
	}
	return faults
}

// Build returns the step's object, for the drill of that name.
func (s Step) Build(owner *v1alpha1.BackupSchedule, drill string, b Backup) *unstructured.Unstructured {
	var pairs []string
	for variable, value := range variables(drill, b) {
		pairs = append(pairs, variable, value)
	}
	o := &unstructured.Unstructured{Object: s.content()}
	mapText(o.Object, strings.NewReplacer(pairs...).Replace, func(string) {})
	if spec, hasSpec := o.Object["spec"].(map[string]any); hasSpec && s.kind.prepare != nil {
		s.kind.prepare(spec)
	}
	o.SetAPIVersion(s.Template.APIVersion)
	o.SetKind(s.Template.Kind)
	o.SetNamespace(owner.Namespace)
	o.SetName(drill + "-" + s.Name)
	o.SetLabels(kmap.Union(o.GetLabels(), map[string]string{v1alpha1.LabelDrill: drill}))
	// With an owner, it goes when its schedule does. With a controller, no scale policy's selector picks it.
	o.SetOwnerReferences([]metav1.OwnerReference{
		{APIVersion: v1alpha1.GroupVersion.String(), Kind: "BackupSchedule", Name: owner.Name, UID: owner.UID, Controller: new(true)},
	})
	return o
}

// Sample returns the step's object as it might be, for checking a template.
func (s Step) Sample(owner *v1alpha1.BackupSchedule) *unstructured.Unstructured {
	sample := Backup{Name: "backup", PVC: "claim", RestoreSize: "1Gi"}
	return s.Build(owner, strings.Repeat("d", nameLength), sample)
}

// isMadeBy reports whether an object is a step of that drill, rather than another's of the same name.
func isMadeBy(o metav1.Object, owner *v1alpha1.BackupSchedule, drill string) bool {
	return o.GetLabels()[v1alpha1.LabelDrill] == drill && metav1.IsControlledBy(o, owner)
}
