package simulate

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"upkeep.dev/upkeep/internal/cli/plan/forecast"
	"upkeep.dev/upkeep/internal/override"
	"upkeep.dev/upkeep/internal/policy"
)

var monday = time.Date(2027, 1, 4, 0, 0, 0, 0, time.UTC)

// changesOfWeb returns what two days bring to a Deployment, under one policy for each spec.
func changesOfWeb(t *testing.T, specs []string) (changes []string) {
	t.Helper()
	var policies []storedScale
	for i, spec := range specs {
		p := &policy.Scale{}
		p.Namespace, p.Name, p.CreationTimestamp.Time = "shop", string(rune('a'+i)), monday
		if err := yaml.UnmarshalStrict([]byte("{targets: [{apiVersion: apps/v1, kind: Deployment, name: web}], "+spec+"}"), &p.Spec); err != nil {
			t.Fatal(err)
		}
		policies = append(policies, storedScale{Object: p})
	}
	out := &forecast.Forecast{Now: monday, From: monday, Until: monday.AddDate(0, 0, 2)}
	if err := ScaleOffline(policies, policy.Followed{}, override.All{}, out); err != nil {
		t.Fatal(err)
	}
	for _, track := range out.Tracks {
		for _, point := range track.Points[1:] {
			changes = append(changes, point.Time.Format("Mon 15 ")+point.Label)
		}
	}
	return changes
}

func TestWhatAPlanForesees(t *testing.T) {
	const (
		office = `rules: [{name: up, schedule: "0 8 * * *", restore: true}, {name: down, schedule: "0 20 * * *", replicas: 0}]`
		sale   = `rules: [{name: sale, schedule: "@date 2027-01-04 18:00", minReplicas: 9, holdFor: 5h}]`
	)
	for name, c := range map[string]struct{ specs, want []string }{
		"each slot": {
			[]string{office},
			[]string{"Mon 08 original size", "Mon 20 0 replicas", "Tue 08 original size", "Tue 20 0 replicas"},
		},
		"an excluded day": {[]string{office + ", excludeDates: [01-05]"}, []string{"Mon 08 original size", "Mon 20 0 replicas"}},
		"a hold in another policy, and its end": {
			[]string{office, sale},
			[]string{"Mon 08 original size", "Mon 18 minimum 9", "Mon 23 0 replicas", "Tue 08 original size", "Tue 20 0 replicas"},
		},
		"once":      {[]string{`rules: [{name: a, schedule: "0 8 * * *", replicas: 2, once: true}]`}, []string{"Mon 08 2 replicas"}},
		"suspended": {[]string{office + ", suspend: true"}, nil},
	} {
		if diff := cmp.Diff(c.want, changesOfWeb(t, c.specs)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}
