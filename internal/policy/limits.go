package policy

import (
	"encoding/json"
	"fmt"
	"unicode/utf8"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"upkeep.dev/upkeep/api/v1alpha1"
)

// The limits of the fields that the schemas leave open. docs/reference/policies.md lists them, and
// config/admission/limits.yaml refuses a new spec that is past one. A policy that is already stored only gets a warning.
const (
	maxSelectorSize  = 1000 // keys and values together
	maxTemplateMarks = 256  // labels, and annotations
	maxOutcomeValue  = 256  // characters
	maxHPAPolicies   = 64   // in each direction
	maxEmbeddedSpec  = 256 << 10
)

// A measure is the size of one field, beside its limit.
type measure struct {
	field       string
	size, limit int
	unit        string
}

// PastLimits returns a message for each field of a policy that is past its limit.
func PastLimits(p Policy) []string {
	var messages []string
	for _, m := range measures(p) {
		if m.size > m.limit {
			messages = append(messages,
				fmt.Sprintf("spec.%s has %d %s, and the limit is %d; shorten it", m.field, m.size, m.unit, m.limit))
		}
	}
	return messages
}

func measures(p Policy) []measure {
	switch p := p.(type) {
	case *Scale:
		return measureScale(&p.Spec)
	case *Cleanup:
		return measureCleanup(&p.Spec)
	case *v1alpha1.BackupSchedule:
		return measureBackup(&p.Spec)
	case *v1alpha1.ClusterBackupSchedule:
		return append(measureBackup(&p.Spec.BackupScheduleSpec), measureSelector("namespaceSelector", p.Spec.NamespaceSelector))
	case *v1alpha1.MemberCluster:
		return []measure{measureSelector("namespaceSelector", p.Spec.NamespaceSelector)}
	}
	return nil
}

func measureScale(spec *v1alpha1.ClusterScaleScheduleSpec) []measure {
	all := []measure{measureSelector("namespaceSelector", spec.NamespaceSelector)}
	for i, target := range spec.Targets {
		if target.Selector != nil {
			all = append(all, measureSelector(fmt.Sprintf("targets[%d].selector", i), target.Selector))
		}
		for j, exception := range target.Except {
			all = append(all, measureSelector(fmt.Sprintf("targets[%d].except[%d].selector", i, j), exception.Selector))
		}
	}
	for i, rule := range spec.Rules {
		if rule.AfterJob != nil {
			all = append(all, measureSelector(fmt.Sprintf("rules[%d].afterJob.selector", i), rule.AfterJob.Selector))
		}
	}
	if spec.Autoscaler == nil {
		return all
	}
	data, _ := json.Marshal(spec.Autoscaler) // API types always marshal
	all = append(all, measure{"autoscaler", len(data), maxEmbeddedSpec, "bytes"})
	if behavior := spec.Autoscaler.Behavior; behavior != nil {
		all = append(all, measureHPARules("scaleUp", behavior.ScaleUp), measureHPARules("scaleDown", behavior.ScaleDown))
	}
	return all
}

func measureHPARules(direction string, rules *autoscalingv2.HPAScalingRules) measure {
	policies := ptr.Deref(rules, autoscalingv2.HPAScalingRules{}).Policies
	return measure{"autoscaler.behavior." + direction + ".policies", len(policies), maxHPAPolicies, "entries"}
}

func measureCleanup(spec *v1alpha1.ClusterCleanupPolicySpec) []measure {
	all := []measure{
		measureSelector("namespaceSelector", spec.NamespaceSelector),
		measureSelector("selector", spec.Selector),
	}
	for i, entry := range spec.Resources {
		field := fmt.Sprintf("resources[%d].", i)
		all = append(all, measureSelector(field+"selector", entry.Selector))
		if outcome := entry.Outcome; outcome != nil {
			all = append(all,
				measureValues(field+"outcome.succeeded", &outcome.Succeeded), measureValues(field+"outcome.failed", outcome.Failed))
		}
	}
	return all
}

func measureBackup(spec *v1alpha1.BackupScheduleSpec) []measure {
	all := append(measureTemplate("", spec.Template, spec.Outcome), measureSelector("claimSelector", spec.ClaimSelector))
	if spec.AfterJob != nil {
		all = append(all, measureSelector("afterJob.selector", spec.AfterJob.Selector))
	}
	if spec.Hooks != nil {
		data, _ := json.Marshal(spec.Hooks) // API types always marshal
		all = append(all, measure{"hooks", len(data), maxEmbeddedSpec, "bytes"})
	}
	for i, step := range ptr.Deref(spec.Drill, v1alpha1.Drill{}).Steps {
		field := fmt.Sprintf("drill.steps[%d].", i)
		all = append(all, measureTemplate(field, step.Template, step.Outcome)...)
	}
	return all
}

func measureTemplate(prefix string, template v1alpha1.BackupTemplate, outcome *v1alpha1.BackupOutcome) []measure {
	all := []measure{
		{prefix + "template.metadata.labels", len(template.Metadata.Labels), maxTemplateMarks, "entries"},
		{prefix + "template.metadata.annotations", len(template.Metadata.Annotations), maxTemplateMarks, "entries"},
		{prefix + "template.spec", len(template.Spec.Raw), maxEmbeddedSpec, "bytes"},
	}
	if outcome != nil {
		all = append(all,
			measureValues(prefix+"outcome.succeeded", &outcome.Succeeded), measureValues(prefix+"outcome.failed", outcome.Failed))
	}
	return all
}

func measureValues(field string, match *v1alpha1.FieldMatch) measure {
	longest := 0
	for _, value := range ptr.Deref(match, v1alpha1.FieldMatch{}).Values {
		longest = max(longest, utf8.RuneCountInString(value))
	}
	return measure{field + ".values", longest, maxOutcomeValue, "characters in one value"}
}

func measureSelector(field string, selector *metav1.LabelSelector) measure {
	m := measure{field: field, limit: maxSelectorSize, unit: "keys and values"}
	if selector == nil {
		return m
	}
	m.size = 2 * len(selector.MatchLabels)
	for _, e := range selector.MatchExpressions {
		m.size += 1 + len(e.Values)
	}
	return m
}
