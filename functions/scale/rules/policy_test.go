package rules

import (
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"upkeep.dev/upkeep/internal/policy"
)

// at reads "12-21 20:00", in 2026; the 21st is a Monday.
func at(text string) time.Time {
	t, _ := time.Parse("2006-01-02 15:04", "2026-"+text)
	return t
}

func parse(t *testing.T, spec, now string) *Policy {
	t.Helper()
	s := &policy.Scale{}
	s.Namespace, s.CreationTimestamp.Time = "shop", at("12-21 09:00")
	if err := yaml.UnmarshalStrict([]byte("{"+spec+"}"), &s.Spec); err != nil {
		t.Fatal(err)
	}
	return Parse(s, policy.Followed{}, at(now))
}

func TestAPolicysNextTime(t *testing.T) {
	const night = `{name: night, schedule: "0 20 * * *", replicas: 0}`
	const sale = `{name: sale, schedule: "@date 2026-12-22 06:00", minReplicas: 9, holdFor: 3h}`
	for name, c := range map[string]struct{ spec, now, want string }{
		"the next slot":              {"rules: [" + night + "]", "12-21 10:00", "12-21 20:00"},
		"not the slot that is now":   {"rules: [" + night + "]", "12-21 20:00", "12-22 20:00"},
		"the first of two rules":     {"rules: [" + night + ", " + sale + "]", "12-21 21:00", "12-22 06:00"},
		"the end of a hold":          {"rules: [" + night + ", " + sale + "]", "12-22 07:00", "12-22 09:00"},
		"past an excluded day":       {"excludeDates: [2026-12-21], rules: [" + night + "]", "12-21 10:00", "12-22 20:00"},
		"in the policy's zone":       {"timeZone: Europe/Berlin, rules: [" + night + "]", "12-21 10:00", "12-21 19:00"},
		"none after the last":        {"rules: [" + sale + "]", "12-23 00:00", ""},
		"none while it is suspended": {"suspend: true, rules: [" + night + "]", "12-21 10:00", ""},
		"none while it is invalid":   {"gracePeriod: soon, rules: [" + night + "]", "12-21 10:00", ""},
	} {
		if got := parse(t, c.spec, c.now).NextTime(); !got.Equal(at(c.want)) {
			t.Errorf("%s: got %v, want %q", name, got, c.want)
		}
	}
}

func TestAnInvalidSpecNamesItsField(t *testing.T) {
	for spec, want := range map[string]string{
		`stageTimeout: 2h`:                                         "stageTimeout",
		`gracePeriod: soon`:                                        "gracePeriod",
		`timeZone: Nowhere`:                                        "Nowhere",
		`rules: [{name: night, schedule: "0 20 * *"}]`:             `rule "night"`,
		`rules: [{name: sale, schedule: "@daily", holdFor: long}]`: "holdFor",
		`targets: [{apiVersion: apps/v1, kind: Deployment, sleep: {path: .spec.paused, value: 1}}]`: "targets[0]",
	} {
		if err := parse(t, spec, "12-21 10:00").Invalid; err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want an error that has %s", spec, err, want)
		}
	}
}

func TestAnEntryFailsOnlyIfItMatchesNothingInAnyNamespace(t *testing.T) {
	p := parse(t, `targets: [{apiVersion: apps/v1, kind: Deployment, name: web}, {apiVersion: apps/v1, kind: Deployment, name: db, optional: true}]`,
		"12-21 10:00")
	for name, c := range map[string]struct {
		matches  [][]Match
		failures int
	}{
		"in one of two":    {[][]Match{{{}, {}}, {{Count: 1}, {}}}, 0},
		"in neither":       {[][]Match{{{}, {}}, {{}, {}}}, 1},
		"in no namespaces": {nil, 1},
	} {
		if failures, _ := p.Unmatched(c.matches); len(failures) != c.failures {
			t.Errorf("%s: the failures are %v", name, failures)
		}
	}
}
