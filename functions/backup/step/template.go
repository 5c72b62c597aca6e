package step

import (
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

// BackupVariable stands for the backup's name.
const BackupVariable = "$(UPKEEP_BACKUP)"

// NameLength is the most that a chain's name has.
const NameLength = 36

// A Step is a template with a name.
type Step struct {
	Name     string
	Template v1alpha1.BackupTemplate
	// Prepare, unless nil, edits the spec of a new object.
	Prepare func(spec map[string]any)
}

// Variables have the value of each, by its text in a template.
type Variables map[string]string

// A Maker makes the objects of one chain, and knows them again.
type Maker struct {
	Owner *v1alpha1.BackupSchedule
	// Label has the chain's Name on each of them.
	Label, Name string
}

// ChainName returns a name that fits every kind, that of a Namespace too. The slot in it is what has a step's Job
// wake the function, and a hash of the rest keeps one chain's apart from all others'.
func ChainName(purpose string, owner *v1alpha1.BackupSchedule, slot time.Time, rest ...any) string {
	const room = NameLength - len("-"+v1alpha1.SlotLayout+"-abcdef")
	head := strings.ReplaceAll(purpose+"-"+owner.Name, ".", "-")
	head = strings.TrimRight(head[:min(len(head), room)], "-")
	sum := sha256.Sum256(fmt.Appendln(nil, owner.UID, rest))
	return fmt.Sprintf("%s-%s-%x", head, slot.UTC().Format(v1alpha1.SlotLayout), sum[:3])
}

// anyVariable also matches one that is mistyped, or lacks its closing bracket.
var anyVariable = regexp.MustCompile(`\$\((?i:UPKEEP_)\w*\)?`)

// Content returns all of the template in which variables are replaced, as a copy that may be edited.
func (s Step) Content() map[string]any {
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
	mapText(s.Content(), noteValue, func(key string) { inKeys.Insert(anyVariable.FindAllString(key, -1)...) })
	return inValues, inKeys
}

// Uses reports whether the template has any of those variables.
func (s Step) Uses(variables ...string) bool {
	used, _ := s.usedVariables()
	return used.HasAny(variables...)
}

// CheckText finds the variables that would not be replaced, and the labels that are Upkeep's.
func (s Step) CheckText(variables Variables) []error {
	var faults []error
	known := sets.KeySet(variables)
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

// NameOf returns that of a step's object.
func (m Maker) NameOf(s Step) string {
	return m.Name + "-" + s.Name
}

// Build returns a step's object.
func (m Maker) Build(s Step, variables Variables) *unstructured.Unstructured {
	var pairs []string
	for variable, value := range variables {
		pairs = append(pairs, variable, value)
	}
	o := &unstructured.Unstructured{Object: s.Content()}
	mapText(o.Object, strings.NewReplacer(pairs...).Replace, func(string) {})
	if spec, hasSpec := o.Object["spec"].(map[string]any); hasSpec && s.Prepare != nil {
		s.Prepare(spec)
	}
	o.SetAPIVersion(s.Template.APIVersion)
	o.SetKind(s.Template.Kind)
	o.SetNamespace(m.Owner.Namespace)
	o.SetName(m.NameOf(s))
	o.SetLabels(kmap.Union(o.GetLabels(), map[string]string{m.Label: m.Name}))
	// With an owner, it goes when its schedule does. With a controller, no scale policy's selector picks it.
	o.SetOwnerReferences([]metav1.OwnerReference{
		{APIVersion: v1alpha1.GroupVersion.String(), Kind: "BackupSchedule", Name: m.Owner.Name, UID: m.Owner.UID, Controller: new(true)},
	})
	return o
}

// hasMade reports whether an object is a step of this chain, rather than another's of the same name.
func (m Maker) hasMade(o metav1.Object) bool {
	return o.GetLabels()[m.Label] == m.Name && metav1.IsControlledBy(o, m.Owner)
}
