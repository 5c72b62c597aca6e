package monitoring

import (
	"encoding/json"
	"os"
	"path/filepath"

	"upkeep.dev/upkeep/test/harness"
)

// A unitTestFile is what `promtool test rules` reads.
type unitTestFile struct {
	RuleFiles []string   `json:"rule_files"`
	Tests     []unitTest `json:"tests"`
}

// A unitTest is a set of series, and what must follow from them. Its clock starts at Unix time 0.
type unitTest struct {
	Name     string        `json:"name"`
	Interval string        `json:"interval"`
	Series   []inputSeries `json:"input_series"`
	Alerts   []alertCheck  `json:"alert_rule_test,omitempty"`
	Queries  []queryCheck  `json:"promql_expr_test,omitempty"`
}

type inputSeries struct {
	Series string `json:"series"`
	// Values has one value for each interval. "1x3" stands for "1 1 1 1", and "_x3" for three gaps.
	Values string `json:"values"`
}

type alertCheck struct {
	Time   string        `json:"eval_time"`
	Name   string        `json:"alertname"`
	Firing []firingAlert `json:"exp_alerts"`
}

type firingAlert struct {
	Labels      map[string]string `json:"exp_labels"`
	Annotations map[string]string `json:"exp_annotations"`
}

type queryCheck struct {
	Time    string        `json:"eval_time"`
	Query   string        `json:"expr"`
	Results []queryResult `json:"exp_samples"`
}

type queryResult struct {
	Labels string  `json:"labels"`
	Value  float64 `json:"value"`
}

// writeRuleFile writes the spec of the shipped PrometheusRule, which has the form of a rule file, and returns its path.
func writeRuleFile(b *harness.Bed) string {
	b.Helper()
	rule := decodeFile[struct{ Spec json.RawMessage }](b, shipped("alerts.yaml"))
	return writeTemporary(b, rule.Spec)
}

// runUnitTests has promtool run the tests with the shipped alerts loaded.
func runUnitTests(b *harness.Bed, tests ...unitTest) {
	b.Helper()
	file := unitTestFile{RuleFiles: []string{writeRuleFile(b)}, Tests: tests}
	runTool(b, "promtool", "test", "rules", writeTemporary(b, file))
}

// writeTemporary writes a value as JSON, which promtool reads as YAML, and returns the file's path.
func writeTemporary(b *harness.Bed, value any) string {
	b.Helper()
	data, err := json.Marshal(value)
	b.Must(err)
	path := filepath.Join(b.TempDir(), "promtool.yaml")
	b.Must(os.WriteFile(path, data, 0o600))
	return path
}
