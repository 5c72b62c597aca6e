package cli

import (
	"fmt"
	"testing"
)

func scaleWeb(name, spec string) string {
	return fmt.Sprintf(`{apiVersion: upkeep.dev/v1alpha1, kind: ScaleSchedule, metadata: {name: %s},
  spec: {targets: [{apiVersion: apps/v1, kind: Deployment, name: web}], %s}}`+"\n---\n", name, spec)
}

func TestPlanAcrossAGapOfTheClocks(t *testing.T) {
	const (
		down = `{name: down, schedule: "0 2 * * *", replicas: 0}`
		up   = `{name: up, schedule: "0 3 * * *", restore: true}`
		once = `{name: down, schedule: "@date 2027-03-28 02:30", replicas: 0}`
		late = `timeZone: America/Nuuk, rules: [{name: late, schedule: "30 23 * * *", replicas: 0}], excludeDates: `
	)
	berlin := func(name, rules string) string { return scaleWeb(name, "timeZone: Europe/Berlin, rules: ["+rules+"]") }
	backup := func(excluded string) string {
		return `{apiVersion: upkeep.dev/v1alpha1, kind: BackupSchedule, metadata: {name: b}, spec: {schedule: "30 23 * * *",
  timeZone: America/Nuuk, excludeDates: [` + excluded + `], template: {apiVersion: velero.io/v1, kind: Backup, spec: {}}}}`
	}
	// Both zones skip an hour at 01:00 UTC on 28 March: Berlin from 02:00, and Nuuk from 23:00 on the 27th.
	for name, c := range map[string]struct{ policies, want string }{
		"down is listed first":             {berlin("a", down+", "+up), "[03-28T01:00Z a up]"},
		"up is listed first":               {berlin("a", up+", "+down), "[03-28T01:00Z a up]"},
		"down's policy sorts first":        {berlin("a", down) + berlin("b", up), "[03-28T01:00Z b up]"},
		"up's policy sorts first":          {berlin("a", up) + berlin("b", down), "[03-28T01:00Z a up]"},
		"a date in the gap":                {berlin("a", up+", "+once), "[03-28T01:00Z a up]"},
		"moved into an excluded day":       {scaleWeb("a", late+`["03-28"]`), "[03-28T01:00Z a late]"},
		"moved out of an excluded day":     {scaleWeb("a", late+`["03-27"]`), "[]"},
		"a backup moved into one":          {backup(`"03-28"`), "[03-28T01:00Z b]"},
		"a backup moved out of such a day": {backup(`"03-27"`), "[]"},
	} {
		slots := plannedSlots(t, c.policies, "plan", "-f", "-", "--from", "2027-03-28T00:00:00Z", "--for", "6h")
		if fmt.Sprint(slots) != c.want {
			t.Errorf("%s: got %v, want %s", name, slots, c.want)
		}
	}
}
