package monitoring

import (
	"fmt"
	"maps"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"upkeep.dev/upkeep/test/harness"
)

// This file stands in for kube-state-metrics. It knows only the settings that the shipped config uses,
// and refuses any other. statemetrics_real_test.go compares it with the real program.

type stateMetricsConfig struct {
	Kind string
	Spec struct{ Resources []resourceConfig }
}

type resourceConfig struct {
	GroupVersionKind metav1.GroupVersionKind
	MetricNamePrefix string
	CommonLabels     map[string]string
	LabelsFromPath   map[string][]string
	Metrics          []metricConfig
}

type metricConfig struct {
	Name string
	Help string
	Each struct {
		Type  string
		Gauge gaugeConfig
	}
}

type gaugeConfig struct {
	Path           []string
	ValueFrom      []string
	LabelsFromPath map[string][]string
	NilIsZero      bool
}

func shippedStateMetrics(b *harness.Bed) []resourceConfig {
	b.Helper()
	return decodeWholeFile[stateMetricsConfig](b, shipped("kube-state-metrics.yaml")).Spec.Resources
}

// statusSamples returns what the shipped config gives for the cluster's policies.
// It reads them with the rights of the stack's kube-state-metrics.
func statusSamples(b *harness.Bed) (samples []sample) {
	b.Helper()
	for _, resource := range shippedStateMetrics(b) {
		kind := resource.GroupVersionKind
		name := strings.Join([]string{kind.Kind, kind.Version, kind.Group}, ".")
		var list unstructured.UnstructuredList
		b.Must(list.UnmarshalJSON([]byte(b.Run("get", name, "-A", "-o=json", "--as="+stateMetricsUser))))
		for _, object := range list.Items {
			samples = append(samples, resource.samplesOf(b, object)...)
		}
	}
	return samples
}

func (r resourceConfig) samplesOf(b *harness.Bed, object unstructured.Unstructured) (samples []sample) {
	b.Helper()
	objectLabels := labelsAt(object.Object, r.LabelsFromPath)
	maps.Copy(objectLabels, r.CommonLabels)
	objectLabels["customresource_group"] = r.GroupVersionKind.Group
	objectLabels["customresource_version"] = r.GroupVersionKind.Version
	objectLabels["customresource_kind"] = r.GroupVersionKind.Kind

	for _, metric := range r.Metrics {
		b.Equal("the type of "+metric.Name, metric.Each.Type, "Gauge")
		name := r.MetricNamePrefix + "_" + metric.Name
		gauge := metric.Each.Gauge
		for _, item := range itemsOf(fieldAt(object.Object, gauge.Path)) {
			field := fieldAt(item, gauge.ValueFrom)
			if field == nil && !gauge.NilIsZero {
				continue
			}
			value, err := gaugeValue(field)
			b.Must(err)
			labels := maps.Clone(objectLabels)
			maps.Copy(labels, labelsAt(item, gauge.LabelsFromPath))
			samples = append(samples, sample{metric: name, labels: labels, value: value})
		}
	}
	return samples
}

// itemsOf returns the parts of a field that each give a sample: a list's items, or else the field itself.
func itemsOf(field any) []any {
	if list, isList := field.([]any); isList {
		return list
	}
	return []any{field}
}

// fieldAt returns nil if the path leads nowhere. A config's path may name any field, so no struct can serve here.
func fieldAt(field any, path []string) any {
	for _, name := range path {
		fields, _ := field.(map[string]any)
		field = fields[name]
	}
	return field
}

func labelsAt(item any, paths map[string][]string) map[string]string {
	labels := map[string]string{}
	for name, path := range paths {
		if field := fieldAt(item, path); field != nil {
			labels[name] = fmt.Sprint(field)
		}
	}
	return labels
}

func gaugeValue(field any) (float64, error) {
	switch field {
	case nil, "False", "Unknown":
		return 0, nil
	case "True":
		return 1, nil
	}
	if number, isNumber := field.(int64); isNumber {
		return float64(number), nil
	}
	if number, isNumber := field.(float64); isNumber {
		return number, nil
	}
	moment, err := time.Parse(time.RFC3339, fmt.Sprint(field))
	return float64(moment.Unix()), err
}
