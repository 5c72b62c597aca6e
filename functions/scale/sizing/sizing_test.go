package sizing

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

var slot = time.Date(2027, 1, 4, 20, 0, 0, 0, time.UTC)

func size(replicas int32) Goal { return Goal{Replicas: &replicas} }

func between(minimum, maximum int32) Size { return Size{Min: minimum, Max: maximum} }

func TestTheSizeThatAGoalGives(t *testing.T) {
	ten, half := new(int32(10)), new(int32(50))
	for name, c := range map[string]struct {
		measure        Measure
		original, want Size
		goal           Goal
	}{
		"replicas":                          {Replicas, Exactly(3), Exactly(10), size(10)},
		"a minimum raises a workload":       {Replicas, Exactly(3), Exactly(10), Goal{MinReplicas: ten}},
		"and never lowers one":              {Replicas, Exactly(30), Exactly(30), Goal{MinReplicas: ten}},
		"a maximum lowers a workload":       {Replicas, Exactly(30), Exactly(10), Goal{MaxReplicas: ten}},
		"a minimum lowers an autoscaler's":  {Bounds, between(30, 50), between(10, 50), Goal{MinReplicas: ten}},
		"the maximum moves only as it must": {Bounds, between(2, 5), between(10, 10), size(10)},
		"and so does the minimum":           {Bounds, between(30, 50), between(10, 10), Goal{MaxReplicas: ten}},
		"a CronJob sleeps":                  {Suspension, SuspendedIf(false), SuspendedIf(true), size(0)},
		"and has no other size":             {Suspension, SuspendedIf(true), SuspendedIf(true), size(10)},
		"awake-until never lowers":          {Replicas, Exactly(30), Exactly(30), Goal{Replicas: ten, AtLeastOriginal: true}},
		"volumes keep a workload up":        {Replicas, Exactly(3), Exactly(3), size(0).NotBelowOriginal()},
		"a share is rounded up":             {Replicas, Exactly(3), Exactly(2), Goal{Percent: half}},
		"and starts nothing":                {Replicas, Exactly(0), Exactly(0), Goal{Percent: half}},
		"a share of both bounds":            {Bounds, between(1, 9), between(1, 5), Goal{Percent: half}},
		"more than the whole":               {Bounds, between(2, 10), between(5, 25), Goal{Percent: new(int32(250))}},
		"a share of no limit":               {Bounds, between(4, NoLimit), between(2, NoLimit), Goal{Percent: half}},
		"a CronJob has no share":            {Suspension, SuspendedIf(false), SuspendedIf(false), Goal{Percent: half}},
		"atLeast raises a workload":         {Replicas, Exactly(3), Exactly(10), Goal{AtLeast: ten}},
		"atLeast lowers no minimum":         {Bounds, between(30, 50), between(30, 50), Goal{AtLeast: ten}},
		"atLeast leaves a higher maximum":   {Bounds, between(2, 11), between(10, 11), Goal{AtLeast: ten}},
		"atLeast pins no autoscaler":        {Bounds, between(2, 10), between(10, 18), Goal{AtLeast: ten}},
		"and an autoscaler's minimum":       {Bounds, between(30, 50), between(30, 30), Goal{MaxReplicas: ten}.NotBelowOriginal()},
	} {
		if diff := cmp.Diff(c.want, c.goal.sizeFor(c.measure, c.original)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

// store returns an object as a later pass reads it, from nothing but its size and its labels.
func store(o Object, state State) Object {
	read := Object{Measure: o.Measure, ViaScale: o.ViaScale, State: State{Size: state.Size}}
	read.ReadLabels(Labels(o.Measure, state))
	return read
}

func TestRestoreGivesTheOriginalWhicheverWriteWasTheLast(t *testing.T) {
	for name, original := range map[string]Object{
		"a workload":        {Measure: Replicas, State: State{Size: Exactly(3)}},
		"one behind /scale": {Measure: Replicas, State: State{Size: Exactly(3)}, ViaScale: true},
		"a CronJob":         {Measure: Suspension, State: State{Size: SuspendedIf(false)}},
		"optional bounds":   {Measure: OptionalBounds(0, between(0, 100)), State: State{Size: Size{Max: 100, NoMin: true, NoMax: true}}},
		"a switch":          {Measure: WithSwitch(Replicas, `"on"`, "hibernated"), State: State{Size: Exactly(3)}},
	} {
		for _, goal := range []Goal{size(0), size(7), {Percent: new(int32(50))}, {AtLeast: new(int32(7))}} {
			resized := original
			for _, step := range Steps(&original, nil, Request{Goal: goal, Slot: slot, ResizedBy: "scaleschedule.office"}) {
				resized = store(resized, step.To)
				restored := resized
				for _, step := range Steps(&resized, nil, Request{Goal: Goal{Restore: true}}) {
					restored = store(restored, step.To)
				}
				if diff := cmp.Diff(original.State, restored.State); diff != "" {
					t.Errorf("%s, from %+v (-want +got):\n%s", name, goal, diff)
				}
			}
			if !resized.Slot.Equal(slot) {
				t.Errorf("%s, at %+v: the last write has not recorded the slot", name, goal)
			}
		}
	}
}

func TestOnlyADeployOfAnotherSizeSetsTheOriginal(t *testing.T) {
	for name, c := range map[string]struct {
		size, want     int32
		deployed, ours bool
	}{
		"untouched":                 {size: 1, want: 3},
		"by hand":                   {size: 5, want: 3},
		"a deploy":                  {size: 5, want: 5, deployed: true},
		"a deploy of Upkeep's size": {size: 1, want: 3, deployed: true},
		"one that Upkeep owns too":  {size: 5, want: 3, deployed: true, ours: true},
	} {
		o := Object{Measure: Replicas, State: State{Size: Exactly(c.size), ResizedTo: Exactly(1)}.Saving(Exactly(3))}
		o.Deployed, o.Ours = Owned{Min: c.deployed, Max: c.deployed}, Owned{Min: c.ours, Max: c.ours}
		if diff := cmp.Diff(Exactly(c.want), o.Original()); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}
