package validate

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/backup/run"
	"upkeep.dev/upkeep/internal/cli/manifest"
	"upkeep.dev/upkeep/internal/policy"
)

// A Finding is a fault or a warning, with the line of its field.
type Finding struct {
	Line    int
	Message string
}

// A Report is all that there is to say of one object.
type Report struct {
	Faults, Warnings []Finding
	// Notes are true of every policy of its sort, however well it is written.
	Notes []Finding
	// IsIncomplete says that it has variables, which would be faults if they were not replaced.
	IsIncomplete bool
}

// Check returns the faults of an object that is meant for Upkeep or, if it has none, its warnings.
func Check(object *manifest.Object, now time.Time) Report {
	var report Report
	for _, message := range Faults(object) {
		field := object.FieldAt(fieldNamedIn(message, object)...)
		// A script in a template has variables of its own, which excuse no other fault.
		isFromVariable := field.HasVariable && !strings.Contains(message, unknownFieldWords) || strings.Contains(message, "${")
		switch {
		case isFromVariable && object.InFolder:
			report.IsIncomplete = true
			report.Warnings = append(report.Warnings,
				Finding{field.Line, "it cannot be fully checked until the ${VARIABLE} here is replaced"})
		case isFromVariable:
			report.Faults = append(report.Faults, Finding{field.Line, message + "; or replace its ${VARIABLE} first"})
		default:
			report.Faults = append(report.Faults, Finding{field.Line, message})
		}
	}
	if len(report.Faults) > 0 || report.IsIncomplete {
		return report
	}
	report.Warnings = withLines(Advice(object, now), object)
	var schedule v1alpha1.BackupSchedule
	isOfBackups := object.GetKind() == policy.BackupSchedules.Kind || object.GetKind() == policy.ClusterBackupSchedules.Kind
	if isOfBackups && withoutStatus(object).Into(&schedule) == nil {
		report.Notes = withLines(run.Advice(&schedule), object)
	}
	return report
}

// withLines gives each message the line of the field that it starts with.
func withLines(messages []string, object *manifest.Object) []Finding {
	var findings []Finding
	for _, message := range messages {
		findings = append(findings, Finding{object.FieldAt(fieldNamedIn(message, object)...).Line, message})
	}
	return findings
}

// Advice returns what is probably not meant in a sound policy, were it applied now.
func Advice(object *manifest.Object, now time.Time) []string {
	var decoded policy.Policy
	switch object.GetKind() {
	case policy.ScaleSchedules.Kind, policy.ClusterScaleSchedules.Kind:
		decoded = &policy.Scale{}
	case policy.BackupSchedules.Kind, policy.ClusterBackupSchedules.Kind:
		decoded = &v1alpha1.BackupSchedule{}
	case policy.Overrides.Kind, policy.ClusterOverrides.Kind:
		decoded = &v1alpha1.ClusterOverride{}
	default:
		return nil
	}
	if err := withoutStatus(object).Into(decoded); err != nil {
		return nil
	}
	return policy.Advice(decoded, now)
}

// Every message starts with its field, since a status has no other way to point at one. It does so
// in parts such as `spec.rules[1].replica:`, `rule "night": schedule` or `drill.steps[0] "check":`.
var (
	ruleAtStart  = regexp.MustCompile(`^rule ("(?:[^"\\]|\\.)*"): `)
	fieldAtStart = regexp.MustCompile(`^([\w.\[\]/-]+)(?: "[^"]*")?(: )?`)
)

// fieldNamedIn returns the path that a message starts with. It may end in words that are no field, which FieldAt passes over.
func fieldNamedIn(message string, object *manifest.Object) []string {
	var path []string
	if rule := ruleAtStart.FindStringSubmatch(message); rule != nil {
		name, _ := strconv.Unquote(rule[1])
		path = []string{"rules", strconv.Itoa(indexOfRule(object, name))}
		message = strings.TrimPrefix(message, rule[0])
	}
	for goesOn := true; goesOn; {
		part := fieldAtStart.FindStringSubmatch(message)
		if part == nil {
			break
		}
		path = append(path, strings.FieldsFunc(part[1], func(r rune) bool { return strings.ContainsRune(".[]", r) })...)
		message = strings.TrimPrefix(message, part[0])
		goesOn = part[2] != ""
	}
	if len(path) == 0 {
		return nil
	}
	if _, isAtTop := object.Object[path[0]]; isAtTop {
		return path
	}
	// The functions name fields from within the spec.
	if _, isInSpec, _ := unstructured.NestedFieldNoCopy(object.Object, "spec", path[0]); isInSpec {
		return slices.Insert(path, 0, "spec")
	}
	return nil
}

func indexOfRule(object *manifest.Object, name string) int {
	value, _, _ := unstructured.NestedFieldNoCopy(object.Object, "spec", "rules")
	rules, _ := value.([]any)
	return slices.IndexFunc(rules, func(rule any) bool {
		fields, _ := rule.(map[string]any)
		return fields["name"] == name
	})
}
