package target

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/scale/kinds"
	"upkeep.dev/upkeep/functions/scale/rules"
	"upkeep.dev/upkeep/functions/scale/sizing"
	"upkeep.dev/upkeep/internal/override"
)

const officeHours = `rules: [{name: morning, schedule: "0 8 * * MON-FRI", restore: true}, {name: night, schedule: "0 20 * * *", replicas: 0}`

// overrideOf returns one that is written now. With no until, it has none.
func overrideOf(effect string, now, until time.Time) override.Override {
	o := override.Override{Stored: &override.Stored{}, Written: now, End: override.Never}
	o.Kind, o.Name, o.UID, o.Spec.Effect = "Override", effect, types.UID(fmt.Sprint(effect, now)), v1alpha1.Effect(effect)
	if !until.IsZero() {
		o.Spec.Until, o.End = until.Format(time.RFC3339), until
	}
	return o
}

func TestOverrides(t *testing.T) {
	const sale = `, {name: sale, schedule: "0 10 22 12 *", holdFor: 4h, minReplicas: 9}`
	// Each step is "time [effect [until]] = sizes". The 21st is a Monday, and the target has 4 replicas.
	for name, c := range map[string]struct {
		moreRules string
		hasHPA    bool
		steps     []string
	}{
		"awake at night": {steps: []string{"12-21 20:00 = 0", "12-21 22:00 Awake 12-22 02:00 = 4", "12-22 01:59 = 4", "12-22 02:00 = 0"}},
		"a shorter wake does not end the first": {steps: []string{
			"12-21 19:00 Awake 12-22 02:00 = 4", "12-21 21:00 Awake 12-21 22:00 = 4", "12-21 22:00 = 4", "12-22 02:00 = 0"}},
		"asleep until the next wake": {steps: []string{"12-25 14:00 Asleep = 0", "12-26 09:00 = 0", "12-28 08:00 = 4", "12-28 09:00 = 4"}},
		"asleep through a morning":   {steps: []string{"12-21 14:00 Asleep 12-22 12:00 = 0", "12-22 08:00 = 0", "12-22 12:00 = 4"}},
		"the later written wins": {steps: []string{
			"12-21 10:00 Awake 12-22 18:00 = 4", "12-21 11:00 Asleep 12-21 15:00 = 0", "12-21 12:00 Awake 12-21 13:00 = 4",
			"12-21 13:00 = 0", "12-21 15:00 = 4", "12-21 20:00 = 4"}},
		"asleep until the end of a hold at 0": {moreRules: `, {name: lunch, schedule: "0 12 * * *", holdFor: 1h, replicas: 0}`, steps: []string{
			"12-21 11:00 Asleep = 0", "12-21 12:00 = 0", "12-21 13:00 = 4"}},
		"a hold beats asleep":   {moreRules: sale, steps: []string{"12-22 09:00 Asleep 12-22 18:00 = 0", "12-22 10:00 = 9", "12-22 14:00 = 0"}},
		"a night in a freeze":   {steps: []string{"12-21 19:00 Freeze 12-21 23:00 = 4", "12-21 20:00 = 4", "12-21 23:00 = 0"}},
		"a morning in a freeze": {steps: []string{"12-21 20:00 = 0", "12-22 07:00 Freeze 12-22 09:00 = 0", "12-22 08:00 = 4"}},
		"a freeze beats asleep, and the end of awake": {steps: []string{
			"12-21 19:00 Awake 12-21 21:00 = 4", "12-21 19:30 Freeze 12-21 23:00 = 4", "12-21 21:00 = 4", "12-21 22:00 Asleep = 4", "12-21 23:00 = 0"}},
		"a hold ends in a freeze": {moreRules: sale, hasHPA: true, steps: []string{
			"12-22 09:00 Freeze 12-22 16:00 = 4 2-10", "12-22 10:00 = 4 9-10", "12-22 14:00 = 4 9-10", "12-22 16:00 = 4 2-10"}},
		"what a rule grows goes on": {moreRules: `, {name: narrow, schedule: "0 12 * * *", minReplicas: 5, maxReplicas: 6}`, hasHPA: true, steps: []string{
			"12-21 11:00 Freeze 12-21 13:00 = 4 2-10", "12-21 12:00 = 4 5-10", "12-21 13:00 = 4 5-6", "12-22 08:00 = 4 2-10"}},
	} {
		t.Run(name, func(t *testing.T) {
			target := &Target{Workload: deployment(4), Policies: []*rules.Policy{policyOf(t, "office", officeHours+c.moreRules+"]")}}
			if c.hasHPA {
				target.HPA = hpa(2, 10)
			}
			for _, step := range c.steps {
				action, want, _ := strings.Cut(step, " = ")
				words := strings.Fields(action)
				now, until := at(words[0]+" "+words[1]), time.Time{}
				if len(words) == 5 {
					until = at(words[3] + " " + words[4])
				}
				if len(words) > 2 {
					target.Overrides = append(target.Overrides, overrideOf(words[2], now, until))
				}
				if runPass(target, now, allWrites); sizes(target) != want {
					t.Fatalf("%s: got %s", step, sizes(target))
				}
				if again := dueWrites(target, now); len(again) > 0 {
					t.Fatalf("%s: a second pass writes %+v", step, again)
				}
			}
		})
	}
}

func TestAnOverrideSaysWhatPeopleHaveDoneToATarget(t *testing.T) {
	now := at("12-21 14:00")
	for effect, want := range map[string]string{"Asleep": "Outranked someone has scaled it up since", "Awake": "Held stopped, and not by Upkeep"} {
		o := overrideOf(effect, now, now.Add(time.Hour))
		target := &Target{Workload: deployment(4), Policies: []*rules.Policy{policyOf(t, "office", officeHours+"]")}, Overrides: override.Set{o}}
		runPass(target, now, allWrites)
		target.Workload.Size = map[string]*kinds.Object{"Asleep": deployment(2), "Awake": deployment(0)}[effect].Size
		if got := target.StateUnder(o, nil, now); string(got.State)+" "+got.Message != want {
			t.Errorf("%s: got %+v, want %s", effect, got, want)
		}
	}
}

func TestTheNextSlotIsTheNextThatChangesTheSize(t *testing.T) {
	target := &Target{Workload: deployment(4), Policies: []*rules.Policy{policyOf(t, "office", officeHours+"]")}}
	for _, step := range [][2]string{{"12-25 08:00", "12-25 20:00"}, {"12-25 20:00", "12-28 08:00"}} {
		if runPass(target, at(step[0]), allWrites); !target.Workload.NextSlot.Equal(at(step[1])) {
			t.Errorf("after %s the label says %s, want %s", step[0], target.Workload.NextSlot, step[1])
		}
	}
}

func TestNoOverrideLosesTheOriginalAndNothingShrinksInAFreeze(t *testing.T) {
	const more = `, {name: narrow, schedule: "0 12 * * *", minReplicas: 5, maxReplicas: 6}, {name: sale, schedule: "0 6 * * TUE", holdFor: 9h, replicas: 30}]`
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		target := &Target{Workload: deployment(4), Policies: []*rules.Policy{policyOf(t, "office", officeHours+more)}}
		original := "4"
		if target.Workload.ViaScale = seed%3 == 0; seed%2 == 0 {
			target.HPA, original = hpa(2, 10), "2-10"
		}
		now := born
		for now.Before(at("12-26 00:00")) {
			now = now.Add(time.Duration(1+random.IntN(5)) * time.Hour)
			if random.IntN(3) == 0 {
				effect := []string{"Awake", "Asleep", "Freeze"}[random.IntN(3)]
				target.Overrides = append(target.Overrides, overrideOf(effect, now, now.Add(time.Duration(1+random.IntN(20))*time.Hour)))
			}
			if steps := dueWrites(target, now); target.Overrides.IsFrozen(now) && slices.ContainsFunc(steps, sizing.Step.Shrinks) {
				t.Fatalf("seed %d: at %s, %s in a freeze", seed, now, target.Describe(steps))
			}
			runPass(target, now, random.IntN(allWrites))
		}
		runPass(target, at("12-28 08:00"), allWrites)
		if got := sizes(target); !strings.HasSuffix(got, original) || strings.HasPrefix(got, "0") || target.HasSaved() {
			t.Fatalf("seed %d: on Monday the sizes are %s, want %s", seed, got, original)
		}
	}
}
