package monitoring

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"upkeep.dev/upkeep/test/harness"
)

const (
	// replayMinutes is how long a recording is replayed before the queries run. It outlasts the wait of every alert.
	replayMinutes = 20
	// barMinutes is the time that one bar or point of a graph covers.
	barMinutes = 5
)

var endOfReplay = fmt.Sprintf("%dm", replayMinutes)

func TestQueriesAgainstTheMetricsThatExist(t *testing.T) {
	b := harness.New(t, cluster)
	recorded := recordChores(b)
	withSteadyPod := append(recorded.statusSeries(), recorded.steadyPodSeries()...)
	withBriefPod := append(recorded.statusSeries(), recorded.briefPodSeries()...)

	run := func(name string, series []inputSeries, checks []queryCheck) {
		t.Run(name, func(t *testing.T) {
			runUnitTests(harness.New(t, cluster), unitTest{Name: name, Interval: "1m", Series: series, Queries: checks})
		})
	}
	run("every metric and label exists", withSteadyPod, namesExist(b))
	run("the policies in trouble fire their alerts", withSteadyPod, alertsFire(b))
	run("the dashboard shows all namespaces", withSteadyPod, panelsShowData(b))
	run("the dashboard shows a pod that was scraped once", withBriefPod, panelsShowData(b))
	run("the dashboard shows no policy of another namespace", recorded.statusSeries(), panelsAreEmpty(b, "other"))
}

// statusSeries replays the policies' status as it stays while Upkeep is down.
func (r recording) statusSeries() (series []inputSeries) {
	// promtool's clock starts at 0, so times are moved to match. They must stay above 0, which means "not set".
	shift := float64(r.time.Add(-5 * time.Minute).Unix())
	for _, s := range r.status {
		isUnixTime := s.value > 1e9
		if isUnixTime {
			s.value -= shift
		}
		series = append(series, inputSeries{s.series(), fmt.Sprintf("%fx%d", s.value, replayMinutes)})
	}
	return series
}

// steadyPodSeries replays a process that does the recorded chores again every minute.
func (r recording) steadyPodSeries() (series []inputSeries) {
	for _, s := range r.process {
		series = append(series, inputSeries{s.series(), fmt.Sprintf("0+%fx%d", s.value, replayMinutes)})
	}
	return series
}

// briefPodSeries replays a pod on Knative Serving, which has done its chores before its only scrape.
func (r recording) briefPodSeries() (series []inputSeries) {
	for _, s := range r.process {
		series = append(series, inputSeries{s.series(), fmt.Sprintf("_x%d %f stale", replayMinutes-2, s.value)})
	}
	return series
}

// hasResult checks that a query gives at least one series.
func hasResult(query string) queryCheck {
	return queryCheck{Time: endOfReplay, Query: "group(" + query + ")", Results: []queryResult{{"{}", 1}}}
}

// hasLabel checks that a query gives at least one series with that label.
func hasLabel(query, label string) queryCheck {
	return hasResult(fmt.Sprintf(`(%s) unless on (%s) vector(1)`, query, label))
}

func namesExist(b *harness.Bed) (checks []queryCheck) {
	var queries []string
	for _, rule := range shippedAlerts(b) {
		queries = append(queries, rule.Expr)
	}
	for _, query := range dashboardQueries(b, ".*") {
		queries = append(queries, query.expr)
	}
	for _, query := range queries {
		for _, selector := range selectorsIn(query) {
			checks = append(checks, hasResult(selector))
			for _, label := range groupingLabelsIn(query) {
				checks = append(checks, hasLabel(selector, label))
			}
		}
	}
	return checks
}

// alertsFire checks the exact set of alerts for the policies of recordChores. A cluster-wide one has no namespace.
func alertsFire(b *harness.Bed) []queryCheck {
	check := queryCheck{
		Time:  endOfReplay,
		Query: `count by (alertname, customresource_kind, namespace, name) (ALERTS{alertstate="firing"})`,
	}
	expect := func(alert, kind, name string, moreLabels ...string) {
		labels := fmt.Sprintf("{alertname=%q, customresource_kind=%q, name=%q, %s}",
			alert, kind, name, strings.Join(moreLabels, ", "))
		check.Results = append(check.Results, queryResult{labels, 1})
	}
	inNamespace := fmt.Sprintf("namespace=%q", b.NS)
	expect("UpkeepPolicyNotReady", "ClusterScaleSchedule", "invalid")
	expect("UpkeepPolicyNotReady", "MemberCluster", "no-secret")
	expect("UpkeepOverdue", "ScaleSchedule", "busy", inNamespace)
	expect("UpkeepPolicyUnseen", "CleanupPolicy", "edited", inNamespace)
	expect("UpkeepBackupFailed", "BackupSchedule", "failed", inNamespace)
	expect("UpkeepBackupUnrestorable", "BackupSchedule", "unrestorable", inNamespace)
	expect("UpkeepBackupStale", "BackupSchedule", "failed", inNamespace)
	return []queryCheck{check}
}

func panelsShowData(b *harness.Bed) (checks []queryCheck) {
	for _, query := range dashboardQueries(b, ".*") {
		// A graph of nothing but zeros or NaN is as good as empty.
		checks = append(checks, hasResult("abs("+query.expr+") > 0"))
		for _, label := range query.shownLabels {
			checks = append(checks, hasLabel(query.expr, label))
		}
	}
	return checks
}

func panelsAreEmpty(b *harness.Bed, namespace string) (checks []queryCheck) {
	for _, query := range dashboardQueries(b, namespace) {
		if !query.isVariable {
			checks = append(checks, queryCheck{Time: endOfReplay, Query: query.expr})
		}
	}
	return checks
}
