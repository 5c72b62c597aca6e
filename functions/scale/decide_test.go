package scale

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"upkeep.dev/upkeep/internal/policy"
)

// at reads "12-24 20:00", in 2026; the 21st is a Monday.
func at(text string) time.Time {
	t, err := time.Parse("2006-01-02 15:04", "2026-"+text)
	if err != nil {
		panic(err)
	}
	return t
}

var born = at("12-21 09:00")

func planOf(t *testing.T, name, spec string) *plan {
	t.Helper()
	s := &policy.Scale{}
	s.Name, s.CreationTimestamp.Time = name, born
	if err := yaml.UnmarshalStrict([]byte("{"+spec+"}"), &s.Spec); err != nil {
		t.Fatal(err)
	}
	p := newPlan(s, "")
	if p.invalid != nil {
		t.Fatal(p.invalid)
	}
	p.setClock(born)
	return p
}

func objectOf(s shape, low, high int32) *object {
	return &object{shape: s, state: state{size: size{low, high}}, created: born}
}

// pass takes at most that many of the writes that are due, and returns how many were.
func pass(t *target, now time.Time, most int) int {
	o := decide(t, t.plans, now)
	if o == nil || !o.due && !o.recheck {
		return 0
	}
	steps := resize(t, o)
	for _, s := range steps[:min(most, len(steps))] {
		// Through the labels, as on a cluster.
		s.object.state = state{size: s.to.size}
		s.object.readLabels(s.object.labels(s.to))
	}
	return len(steps)
}

func sizes(t *target) string {
	var all []string
	for _, o := range t.objects() {
		all = append(all, o.format(o.size))
	}
	return strings.Join(all, " ")
}

func TestRuleTable(t *testing.T) {
	for _, c := range []struct{ rule, plain, withHPA, cronJob string }{
		{"replicas: 3", "3", "4 3-10", "active"},
		{"replicas: 20", "20", "4 20-20", "active"},
		{"replicas: 0", "0", "0 2-10", "suspended"},
		{"maxReplicas: 0", "0", "0 2-10", "suspended"},
		{"minReplicas: 6", "6", "4 6-10", "active"},
		{"minReplicas: 12", "12", "4 12-12", "active"},
		{"minReplicas: 0", "4", "4 1-10", "active"},
		{"maxReplicas: 1", "1", "4 1-1", "active"},
		{"maxReplicas: 30", "4", "4 2-30", "active"},
		{"minReplicas: 3, maxReplicas: 5", "4", "4 3-5", "active"},
		{"restore: true", "4", "4 2-10", "active"},
	} {
		for want, target := range map[*string]*target{
			&c.plain:   {workload: objectOf(replicated, 4, 4)},
			&c.withHPA: {workload: objectOf(replicated, 4, 4), hpa: objectOf(autoscaler, 2, 10)},
			&c.cronJob: {workload: objectOf(cronJob, 1, 1)},
		} {
			target.plans = []*plan{planOf(t, "p", `rules: [{name: r, schedule: "@daily", `+c.rule+`}]`)}
			if pass(target, at("12-22 00:00"), 9); sizes(target) != *want {
				t.Errorf("%s: got %s, want %s", c.rule, sizes(target), *want)
			}
		}
	}
}

func TestWhichRuleIsInForce(t *testing.T) {
	const (
		up   = `{name: up, schedule: "0 8 * * MON-FRI", restore: true}`
		down = `{name: down, schedule: "0 20 * * *", replicas: 0}`
		sale = `{name: sale, schedule: "@date 2026-12-22 06:00:00", holdFor: 40h, minReplicas: 40}`
	)
	for name, c := range map[string]struct {
		specs []string
		awake string
		steps string // "time=size" for each pass, starting from 4
	}{
		"down all weekend": {specs: []string{`rules: [{name: up, schedule: "30 6 * * 1-5", restore: true}, {name: down, schedule: "10 22 * * *", replicas: 0}]`},
			steps: "12-25 22:10=0,12-26 12:00=0,12-27 12:00=0,12-28 06:30=4"},
		"holidays": {specs: []string{`excludeDates: [12-25, "2026-12-28"], rules: [` + up + `, ` + down + `]`},
			steps: "12-24 19:59=4,12-24 20:00=0,12-25 12:00=0,12-28 12:00=0,12-29 07:59=0,12-29 08:00=4"},
		"a rule's own excluded days": {specs: []string{`rules: [` + up + `, {name: down, schedule: "0 20 * * *", excludeDates: [12-22], replicas: 0}]`},
			steps: "12-22 21:00=4,12-23 21:00=0"},
		"a slot before the policy": {specs: []string{`rules: [` + down + `]`}, steps: "12-21 10:00=4,12-21 20:00=0"},
		"enforce lifts that":       {specs: []string{`enforce: true, rules: [` + down + `]`}, steps: "12-21 10:00=0"},
		"the later rule":           {specs: []string{`rules: [` + down + `, {name: b, schedule: "0 20 * * *", replicas: 2}]`}, steps: "12-21 20:00=2"},
		"then the later name":      {specs: []string{`rules: [` + down + `]`, `rules: [{name: b, schedule: "0 20 * * *", replicas: 2}]`}, steps: "12-21 20:00=2"},
		"a newer slot stands against enforce": {specs: []string{`rules: [{name: b, schedule: "0 21 * * *", replicas: 2}]`, `enforce: true, rules: [` + down + `]`},
			steps: "12-21 21:00=2,12-21 22:00=2"},
		"a hold, whose end is a slot": {specs: []string{`rules: [` + up + `, ` + down + `, ` + sale + `]`},
			steps: "12-21 20:00=0,12-22 06:00=40,12-22 20:00=40,12-23 21:59=40,12-23 22:00=0,12-24 08:00=4"},
		"a hold in another policy": {specs: []string{`rules: [` + sale + `]`, `rules: [` + up + `, ` + down + `]`}, steps: "12-22 20:00=40,12-23 22:00=0"},
		"a hold from before its policy is none": {specs: []string{`rules: [` + down + `, {name: old, schedule: "@date 2026-12-21", holdFor: 3d, minReplicas: 40}]`},
			steps: "12-21 10:00=4,12-21 20:00=0"},
		"a hold alone is taken back": {specs: []string{`rules: [` + sale + `]`}, steps: "12-22 06:00=40,12-23 22:00=4"},
		"the end of a wake is no surprise": {specs: []string{`rules: [` + down + `]`}, awake: "2026-12-21T12:00:00Z",
			steps: "12-21 10:00=4,12-21 12:00=4,12-21 13:00=4,12-21 20:00=0"},
		"awake until Saturday": {specs: []string{`rules: [` + up + `, ` + down + `]`}, awake: "2026-12-26T15:00:00+01:00",
			steps: "12-25 23:00=4,12-26 13:59=4,12-26 14:00=0,12-28 08:00=4"},
	} {
		target := &target{workload: objectOf(replicated, 4, 4)}
		target.workload.awakeUntil = c.awake
		for i, spec := range c.specs {
			target.plans = append(target.plans, planOf(t, fmt.Sprint(i), spec))
		}
		for step := range strings.SplitSeq(c.steps, ",") {
			when, want, _ := strings.Cut(step, "=")
			if pass(target, at(when), 9); sizes(target) != want || pass(target, at(when), 0) != 0 {
				t.Errorf("%s: at %s the size is %s, with %d writes left; want %s", name, when, sizes(target), pass(target, at(when), 0), want)
			}
		}
	}
}

func TestRestoreGivesBackTheOriginalAfterAnySequence(t *testing.T) {
	for seed := range uint64(2000) {
		r := rand.New(rand.NewPCG(seed, 0))
		n, low := r.Int32N(8), 1+r.Int32N(4)
		target := []*target{
			{workload: objectOf(replicated, n, n)}, {workload: objectOf(custom, n, n)}, {workload: objectOf(cronJob, n%2, n%2)},
			{workload: objectOf(replicated, n, n), hpa: objectOf(autoscaler, low, low+n)},
			{workload: objectOf(custom, n, n), hpa: objectOf(autoscaler, low, low+n)},
		}[r.IntN(5)]
		var rules []string
		for hour := range 8 {
			k := r.IntN(12)
			size := []string{"replicas: 0", "replicas: %d", "minReplicas: %d", "maxReplicas: %d", "minReplicas: %d, maxReplicas: 12", "restore: true"}[r.IntN(6)]
			rules = append(rules, fmt.Sprintf(`{name: r%d, schedule: "@date 2026-12-22 0%[1]d:00", holdFor: %dm, %s}`, hour, r.IntN(4)/3*90, strings.Replace(size, "%d", fmt.Sprint(k), 1)))
		}
		spec := fmt.Sprintf(`enforce: %t, rules: [%s, {name: last, schedule: "@date 2026-12-22 12:00", restore: true}]`, r.IntN(3) == 0, strings.Join(rules, ", "))
		target.plans = []*plan{planOf(t, "p", spec)}
		var originals []state
		for _, o := range target.objects() {
			originals = append(originals, o.state)
		}
		// Passes at random, some repeated, many of them cut short.
		for now := at("12-22 00:00"); now.Before(at("12-22 13:00")); now = now.Add(time.Duration(r.IntN(3)) * 30 * time.Minute) {
			pass(target, now, r.IntN(4))
		}
		pass(target, at("12-22 13:00"), 9)
		for i, o := range target.objects() {
			// Under an autoscaler, only whether the workload runs is ours to give back.
			same := o.size == originals[i].size || target.hpa != nil && o == target.workload && o.size.max > 0 && n > 0
			if !same || o.hasSaved || o.hold != "" || pass(target, at("12-22 13:00"), 0) != 0 {
				t.Fatalf("seed %d: %v became %+v under %s", seed, originals[i].size, o.state, spec)
			}
		}
	}
}
