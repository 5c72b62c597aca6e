package target

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"upkeep.dev/upkeep/functions/scale/kinds"
	"upkeep.dev/upkeep/functions/scale/rules"
	"upkeep.dev/upkeep/functions/scale/sizing"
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

func policyOf(t *testing.T, name, spec string) *rules.Policy {
	t.Helper()
	s := &policy.Scale{}
	s.Name = name
	s.CreationTimestamp.Time = born
	if err := yaml.UnmarshalStrict([]byte("{"+spec+"}"), &s.Spec); err != nil {
		t.Fatal(err)
	}
	p := rules.Parse(s, policy.Followed{}, born)
	if p.Invalid != nil {
		t.Fatal(p.Invalid)
	}
	return p
}

func objectOf(measure sizing.Measure, size sizing.Size) *kinds.Object {
	return &kinds.Object{Object: sizing.Object{Measure: measure, State: sizing.State{Size: size}}, Created: born}
}

func deployment(replicas int32) *kinds.Object {
	return objectOf(sizing.Replicas, sizing.Exactly(replicas))
}

func customResource(replicas int32) *kinds.Object {
	o := deployment(replicas)
	o.ViaScale = true
	return o
}

func cronJob(suspended bool) *kinds.Object {
	return objectOf(sizing.Suspension, sizing.SuspendedIf(suspended))
}

func hpa(minimum, maximum int32) *kinds.Object {
	return objectOf(sizing.Bounds, sizing.Size{Min: minimum, Max: maximum})
}

// dueWrites returns those that a pass at that time would make.
func dueWrites(t *Target, now time.Time) []sizing.Step {
	for i, p := range t.Policies {
		t.Policies[i] = p.At(now)
	}
	rule := Decide(*t, now).Resize
	if rule == nil {
		return nil
	}
	steps := t.Steps(rule.RequestAt(*t, now))
	if rule.Need == CheckDeploy && t.UndoingDeploy(steps) == "" {
		return nil
	}
	return steps
}

const allWrites = 9

// runPass makes the writes that are due, but crashes after that many.
func runPass(t *Target, now time.Time, writes int) {
	steps := dueWrites(t, now)
	for _, step := range steps[:min(writes, len(steps))] {
		// The state goes through the labels, as it does on a cluster.
		stored := t.Part(step.Part).WithStep(step).WithState(sizing.State{Size: step.To.Size})
		stored.ReadLabels(sizing.Labels(stored.Measure, step.To))
		*t = t.With(step.Part, stored)
	}
}

func sizes(t *Target) string {
	var all []string
	for _, o := range t.Objects() {
		all = append(all, o.Measure.Format(o.Size))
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
		for want, target := range map[*string]*Target{
			&c.plain:   {Workload: deployment(4)},
			&c.withHPA: {Workload: deployment(4), HPA: hpa(2, 10)},
			&c.cronJob: {Workload: cronJob(false)},
		} {
			target.Policies = []*rules.Policy{policyOf(t, "p", `rules: [{name: r, schedule: "@daily", `+c.rule+`}]`)}
			runPass(target, at("12-22 00:00"), allWrites)
			if got := sizes(target); got != *want {
				t.Errorf("%s: got %s, want %s", c.rule, got, *want)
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
		"down all weekend": {
			specs: []string{`rules: [{name: up, schedule: "30 6 * * 1-5", restore: true},
  {name: down, schedule: "10 22 * * *", replicas: 0}]`},
			steps: "12-25 22:10=0,12-26 12:00=0,12-27 12:00=0,12-28 06:30=4",
		},
		"holidays": {
			specs: []string{`excludeDates: [12-25, "2026-12-28"], rules: [` + up + `, ` + down + `]`},
			steps: "12-24 19:59=4,12-24 20:00=0,12-25 12:00=0,12-28 12:00=0,12-29 07:59=0,12-29 08:00=4",
		},
		"a rule's own excluded days": {
			specs: []string{`rules: [` + up + `, {name: down, schedule: "0 20 * * *", excludeDates: [12-22], replicas: 0}]`},
			steps: "12-22 21:00=4,12-23 21:00=0",
		},
		"a slot before the policy": {
			specs: []string{`rules: [` + down + `]`},
			steps: "12-21 10:00=4,12-21 20:00=0",
		},
		"enforce lifts that": {
			specs: []string{`enforce: true, rules: [` + down + `]`},
			steps: "12-21 10:00=0",
		},
		"the later rule": {
			specs: []string{`rules: [` + down + `, {name: b, schedule: "0 20 * * *", replicas: 2}]`},
			steps: "12-21 20:00=2",
		},
		"then the later name": {
			specs: []string{`rules: [` + down + `]`, `rules: [{name: b, schedule: "0 20 * * *", replicas: 2}]`},
			steps: "12-21 20:00=2",
		},
		"a newer slot stands against enforce": {
			specs: []string{`rules: [{name: b, schedule: "0 21 * * *", replicas: 2}]`, `enforce: true, rules: [` + down + `]`},
			steps: "12-21 21:00=2,12-21 22:00=2",
		},
		"a hold, whose end is a slot": {
			specs: []string{`rules: [` + up + `, ` + down + `, ` + sale + `]`},
			steps: "12-21 20:00=0,12-22 06:00=40,12-22 20:00=40,12-23 21:59=40,12-23 22:00=0,12-24 08:00=4",
		},
		"a hold in another policy": {
			specs: []string{`rules: [` + sale + `]`, `rules: [` + up + `, ` + down + `]`},
			steps: "12-22 20:00=40,12-23 22:00=0",
		},
		"a hold from before its policy is none": {
			specs: []string{`rules: [` + down + `, {name: old, schedule: "@date 2026-12-21", holdFor: 3d, minReplicas: 40}]`},
			steps: "12-21 10:00=4,12-21 20:00=0",
		},
		"a hold alone is taken back": {
			specs: []string{`rules: [` + sale + `]`},
			steps: "12-22 06:00=40,12-23 22:00=4",
		},
		"the end of a wake is no surprise": {
			specs: []string{`rules: [` + down + `]`},
			awake: "2026-12-21T12:00:00Z",
			steps: "12-21 10:00=4,12-21 12:00=4,12-21 13:00=4,12-21 20:00=0",
		},
		"waking never shrinks, and a hold still ends": {
			specs: []string{`rules: [` + down + `, ` + sale + `]`},
			awake: "2026-12-24T01:00:00Z",
			steps: "12-21 20:00=4,12-22 06:00=40,12-22 20:00=40,12-23 22:00=4,12-24 01:00=0",
		},
		"awake until Saturday": {
			specs: []string{`rules: [` + up + `, ` + down + `]`},
			awake: "2026-12-26T15:00:00+01:00",
			steps: "12-25 23:00=4,12-26 13:59=4,12-26 14:00=0,12-28 08:00=4",
		},
	} {
		target := &Target{Workload: deployment(4)}
		target.Workload.AwakeUntil = c.awake
		for i, spec := range c.specs {
			target.Policies = append(target.Policies, policyOf(t, fmt.Sprint(i), spec))
		}
		for step := range strings.SplitSeq(c.steps, ",") {
			when, want, _ := strings.Cut(step, "=")
			runPass(target, at(when), allWrites)
			if got := sizes(target); got != want {
				t.Errorf("%s: at %s the size is %s, want %s", name, when, got, want)
			}
			if left := dueWrites(target, at(when)); len(left) > 0 {
				t.Errorf("%s: at %s, a second pass would write %v", name, when, left)
			}
		}
	}
}

// randomSpec has a rule for each of the first eight hours of 22 December, and restores at noon.
func randomSpec(r *rand.Rand) string {
	var rules []string
	for hour := range 8 {
		n := r.IntN(12)
		goals := []string{
			"replicas: 0",
			fmt.Sprint("replicas: ", n),
			fmt.Sprint("minReplicas: ", n),
			fmt.Sprint("maxReplicas: ", n),
			fmt.Sprintf("minReplicas: %d, maxReplicas: 12", n),
			"restore: true",
		}
		holdFor := []string{"0m", "0m", "0m", "90m"}[r.IntN(4)]
		rules = append(rules, fmt.Sprintf(`{name: r%d, schedule: "@date 2026-12-22 0%[1]d:00", holdFor: %s, %s}`,
			hour, holdFor, goals[r.IntN(len(goals))]))
	}
	rules = append(rules, `{name: last, schedule: "@date 2026-12-22 12:00", restore: true}`)
	return fmt.Sprintf("enforce: %t, rules: [%s]", r.IntN(3) == 0, strings.Join(rules, ", "))
}

func randomTarget(r *rand.Rand) Target {
	n, minimum := r.Int32N(8), 1+r.Int32N(4)
	targets := []Target{
		{Workload: deployment(n)},
		{Workload: customResource(n)},
		{Workload: cronJob(n%2 == 0)},
		{Workload: deployment(n), HPA: hpa(minimum, minimum+n)},
		{Workload: customResource(n), HPA: hpa(minimum, minimum+n)},
	}
	return targets[r.IntN(len(targets))]
}

func TestRestoreGivesBackTheOriginalAfterAnySequence(t *testing.T) {
	end := at("12-22 13:00")
	for seed := range uint64(2000) {
		r := rand.New(rand.NewPCG(seed, 0))
		target, spec := randomTarget(r), randomSpec(r)
		if seed%2 == 0 {
			target = Target{Workload: randomOptIn(r, r.IntN(optInSorts))}
		}
		target.Policies = []*rules.Policy{policyOf(t, "p", spec)}
		originals := target.Objects()

		// The passes come at random. Some are repeated, and many are cut short.
		for now := at("12-22 00:00"); now.Before(end); now = now.Add(time.Duration(r.IntN(3)) * 30 * time.Minute) {
			runPass(&target, now, r.IntN(4))
		}
		runPass(&target, end, allWrites)

		for i, o := range target.Objects() {
			original := originals[i].Size
			// Under an autoscaler, only whether the workload runs is ours to give back.
			runsAgain := target.HPA != nil && o == target.Workload && o.Size.Max > 0 && original.Max > 0
			isRestored := o.Size == original || runsAgain
			if !isRestored || o.HasSaved || o.Hold != "" || len(dueWrites(&target, end)) > 0 {
				t.Fatalf("seed %d: %v became %+v under %s", seed, original, o.State, spec)
			}
		}
	}
}

// deploy gives an object a size as a deploy tool would, unless Upkeep could not tell that from its own.
func deploy(t *Target, part sizing.Part, size sizing.Size) (deployed bool) {
	o := *t.Part(part)
	if o.HasSaved && (size.Min == o.ResizedTo.Min || size.Max == o.ResizedTo.Max) {
		return false
	}
	o.Size = size
	o.Deployed = sizing.Owned{Min: true, Max: true}
	*t = t.With(part, &o)
	return true
}

func TestRestoreGivesBackTheLastDeployAfterAnySequence(t *testing.T) {
	end := at("12-22 13:00")
	for seed := range uint64(2000) {
		r := rand.New(rand.NewPCG(seed, 1))
		target, spec := randomTarget(r), randomSpec(r)
		target.Policies = []*rules.Policy{policyOf(t, "p", spec)}
		// With an autoscaler, a chart has bounds in place of replicas.
		part := target.Parts()[len(target.Parts())-1]
		want := target.Part(part).Size

		for now := at("12-22 00:00"); now.Before(end); now = now.Add(time.Duration(r.IntN(3)) * 30 * time.Minute) {
			runPass(&target, now, r.IntN(4))
			n := 1 + r.Int32N(9)
			size := map[sizing.Measure]sizing.Size{
				sizing.Replicas:   sizing.Exactly(n),
				sizing.Bounds:     {Min: n, Max: n + r.Int32N(9)},
				sizing.Suspension: sizing.SuspendedIf(n%2 == 0),
			}[target.Part(part).Measure]
			if r.IntN(4) == 0 && deploy(&target, part, size) {
				want = size
			}
			if r.IntN(2) == 0 { // as HandBack does
				target = target.With(part, target.Part(part).WithState(target.Part(part).WithOriginalSaved()))
			}
		}
		runPass(&target, end, allWrites)
		if got := target.Part(part); got.Size != want || got.HasSaved {
			t.Fatalf("seed %d: got %+v, want %v, under %s", seed, got.State, want, spec)
		}
	}
}

func TestDecideChangesNothing(t *testing.T) {
	now := at("12-22 04:00")
	for seed := range uint64(200) {
		build := func() Target {
			r := rand.New(rand.NewPCG(seed, 0))
			target := randomTarget(r)
			target.Policies = []*rules.Policy{policyOf(t, "p", randomSpec(r)).At(now)}
			target.Policies[0].Budget = nil // it holds a measured time
			return target
		}
		target, twin := build(), build()
		if rule := Decide(target, now).Resize; rule != nil {
			target.Steps(rule.Request(target, rule.Need))
		}
		if !reflect.DeepEqual(target, twin) {
			t.Fatalf("seed %d: deciding changed the target or its policy", seed)
		}
	}
}
