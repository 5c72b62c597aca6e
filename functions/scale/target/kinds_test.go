package target

import (
	"math/rand/v2"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"upkeep.dev/upkeep/functions/scale/kinds"
	"upkeep.dev/upkeep/functions/scale/rules"
	"upkeep.dev/upkeep/functions/scale/sizing"
)

const optInSorts = 5

// randomOptIn returns an object of one of the kinds that do not go to 0 by their replicas, as its owner might have it.
func randomOptIn(r *rand.Rand, sort int) *kinds.Object {
	pick := func(switches ...sizing.Switch) sizing.Switch { return switches[r.IntN(len(switches))] }
	bounds := func(defaults sizing.Size) sizing.Size {
		size := sizing.Size{Min: r.Int32N(4), Max: 4 + r.Int32N(9)}
		if r.IntN(2) == 0 {
			size.Min, size.NoMin = defaults.Min, true
		}
		if r.IntN(2) == 0 {
			size.Max, size.NoMax = defaults.Max, true
		}
		return size
	}
	var absent sizing.Switch
	switch sort {
	case 0:
		return objectOf(kinds.DaemonSets.Measure, sizing.Size{})
	case 1:
		size := bounds(kinds.KedaDefaults)
		size.Switch = pick(absent, absent, sizing.Switch{Value: `"3"`}, sizing.Switch{Off: true, Value: `"0"`})
		return objectOf(kinds.ScaledObjects.Measure, size)
	case 2:
		size := sizing.Exactly(1 + r.Int32N(3))
		size.Switch = pick(absent, sizing.Switch{Value: `"off"`}, sizing.Switch{Off: true, Value: `"on"`})
		return objectOf(kinds.PostgresClusters.Measure, size)
	case 3:
		return objectOf(kinds.Revisions.Measure, bounds(sizing.Size{Max: sizing.NoLimit}))
	}
	off := pick(absent, sizing.Switch{MissingParents: 2}, sizing.Switch{Value: "false"}, sizing.Switch{Off: true, Value: "true"})
	return objectOf(kinds.SleepField{Value: "true"}.Measure(), sizing.Size{Switch: off})
}

func TestRestoreGivesBackTheLastDeployOfASwitchOrOfBounds(t *testing.T) {
	end := at("12-22 13:00")
	for seed := range uint64(2000) {
		r := rand.New(rand.NewPCG(seed, 2))
		sort := []int{1, 2, 4}[r.IntN(3)]
		target, spec := Target{Workload: randomOptIn(r, sort)}, randomSpec(r)
		target.Policies = []*rules.Policy{policyOf(t, "p", spec)}
		want := target.Workload.Size

		for now := at("12-22 00:00"); now.Before(end); now = now.Add(time.Duration(r.IntN(3)) * 30 * time.Minute) {
			runPass(&target, now, r.IntN(2))
			// A deploy counts where it sets every field, to something other than what Upkeep has set.
			o, size := *target.Workload, randomOptIn(r, sort).Size
			setsAll := !size.NoMin && !size.NoMax && size.Switch.Value != "" && !size.Switch.Off
			repeatsOurs := o.HasSaved && size.Max > 0 && (size.Min == o.ResizedTo.Min || size.Max == o.ResizedTo.Max)
			if setsAll && !repeatsOurs {
				o.Size, o.Deployed = size, sizing.Owned{Min: true, Max: true, Switch: true}
				target.Workload, want = &o, size
			}
			if r.IntN(2) == 0 { // as HandBack does
				target.Workload = target.Workload.WithState(target.Workload.WithOriginalSaved())
			}
		}
		runPass(&target, end, allWrites)
		if got := target.Workload; got.Size != want || got.HasSaved {
			t.Fatalf("seed %d: got %+v, want %+v, under %s", seed, got.State, want, spec)
		}
	}
}

func TestAScaledObjectThatItsOwnerHasFrozenHoldsUpNoStage(t *testing.T) {
	for annotation, want := range map[[2]string]direction{{kinds.KedaPaused, "true"}: staying, {kinds.KedaPausedReplicas, "0"}: goingToZero} {
		source := &kinds.ScaledObject{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{annotation[0]: annotation[1]}}}
		target := Target{Workload: kinds.NewObject(kinds.ScaledObjects, source, kinds.ReadScaledObject), Companion: &kinds.Object{HasPods: true}}
		now := at("12-21 20:00")
		target.Policies = []*rules.Policy{policyOf(t, "p", `rules: [{name: night, schedule: "0 20 * * *", replicas: 0}]`).At(now)}
		if _, got := target.asBlocker(now); got != want {
			t.Errorf("%s: got %v, want %v", annotation, got, want)
		}
	}
}
