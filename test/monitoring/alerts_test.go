package monitoring

import (
	"fmt"
	"testing"

	"upkeep.dev/upkeep/test/harness"
)

type alertRule struct {
	Alert string
	Expr  string
}

func shippedAlerts(b *harness.Bed) (alerts []alertRule) {
	b.Helper()
	type prometheusRule struct {
		Spec struct {
			Groups []struct{ Rules []alertRule }
		}
	}
	for _, group := range decodeFile[prometheusRule](b, shipped("alerts.yaml")).Spec.Groups {
		alerts = append(alerts, group.Rules...)
	}
	return alerts
}

func alertCases(b *harness.Bed) []unitTest {
	b.Helper()
	return decodeWholeFile[[]unitTest](b, "testdata/alert-cases.yaml")
}

func TestTheRulesAreValid(t *testing.T) {
	b := harness.New(t, cluster)
	out := runTool(b, "promtool", "check", "rules", writeRuleFile(b))
	b.Contains(out, fmt.Sprintf("SUCCESS: %d rules found", len(shippedAlerts(b))))
}

func TestAlertsFireWhenTheyShould(t *testing.T) {
	b := harness.New(t, cluster)
	runUnitTests(b, alertCases(b)...)
}

func TestEachAlertHasACaseThatFiresAndOneThatDoesNot(t *testing.T) {
	b := harness.New(t, cluster)
	fires := map[string]bool{}
	staysQuiet := map[string]bool{}
	for _, test := range alertCases(b) {
		for _, check := range test.Alerts {
			if len(check.Firing) > 0 {
				fires[check.Name] = true
			} else {
				staysQuiet[check.Name] = true
			}
		}
	}
	for _, rule := range shippedAlerts(b) {
		if !fires[rule.Alert] {
			t.Errorf("add a case in which %s fires to testdata/alert-cases.yaml", rule.Alert)
		}
		if !staysQuiet[rule.Alert] {
			t.Errorf("add a case in which %s must not fire to testdata/alert-cases.yaml", rule.Alert)
		}
	}
}
