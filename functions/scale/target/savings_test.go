package target

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/scale/kinds"
	"upkeep.dev/upkeep/functions/scale/rules"
	"upkeep.dev/upkeep/functions/scale/savings"
	"upkeep.dev/upkeep/functions/scale/sizing"
)

func TestWhatATargetFrees(t *testing.T) {
	withHPA := func() Target { return Target{Workload: deployment(6), HPA: hpa(2, 10)} }
	plain := func() Target { return Target{Workload: deployment(6)} }
	for _, c := range []struct {
		target func() Target
		rule   string
		// byHand is the size that someone then gives the workload, if it is not 0.
		byHand int32
		want   int64
	}{
		{plain, "replicas: 0", 0, 6},
		{plain, "maxReplicas: 4", 0, 2},
		{plain, "minReplicas: 10", 0, -4},
		{plain, "restore: true", 0, 0},
		{plain, "replicas: 0", 2, 4},
		{plain, "replicas: 0", 9, 0},
		{plain, "maxReplicas: 4", 1, 2},
		{withHPA, "replicas: 0", 0, 2},
		{withHPA, "minReplicas: 5", 0, -3},
		{withHPA, "maxReplicas: 5", 0, 0},
		{func() Target { return Target{Workload: customResource(3)} }, "replicas: 0", 0, 3},
		{func() Target { return Target{Workload: cronJob(false)} }, "replicas: 0", 0, 0},
	} {
		target := c.target()
		target.Policies = []*rules.Policy{policyOf(t, "p", fmt.Sprintf(`rules: [{name: r, schedule: "0 20 * * *", %s}]`, c.rule))}
		runPass(&target, at("12-21 20:00"), allWrites)
		if c.byHand > 0 {
			target.Workload.Size = sizing.Exactly(c.byHand)
		}
		if got := target.Freed().Replicas; got != c.want {
			t.Errorf("%s, at %s: frees %d, want %d", c.rule, sizes(&target), got, c.want)
		}
	}
}

// A month is some Deployments under two policies, with the sum of what they were really spared, minute by minute.
type month struct {
	random   *rand.Rand
	now      time.Time
	targets  []*Target
	policies []*rules.Policy
	// originals are the sizes that their owners want.
	originals []int32
	freed     map[string]v1alpha1.SavedHours
}

const heartbeatMinutes = 10

func newMonth(t *testing.T, seed uint64) *month {
	m := &month{random: rand.New(rand.NewPCG(seed, 18)), now: born, freed: map[string]v1alpha1.SavedHours{}}
	m.policies = []*rules.Policy{
		policyOf(t, "office", `rules: [{name: up, schedule: "0 8 * * MON-FRI", restore: true},
  {name: lunch, schedule: "0 12 * * WED", minReplicas: 9}, {name: down, schedule: "0 20 * * *", replicas: 0}]`),
		policyOf(t, "sale", `rules: [{name: down, schedule: "0 20 * * FRI", replicas: 1},
  {name: hold, schedule: "0 18 3,28 * *", minReplicas: 12, holdFor: 30h}]`),
	}
	for i := range 3 {
		m.originals = append(m.originals, 1+m.random.Int32N(8))
		workload := deployment(m.originals[i])
		workload.Requests = kinds.PodRequests{Cores: 0.25, Gibibytes: 2}
		m.targets = append(m.targets, &Target{Workload: workload})
	}
	return m
}

// pass resizes, and then writes the first few statuses. It reports whether it has written anything.
func (m *month) pass(statusWrites int) (hasWritten bool) {
	for i, p := range m.policies {
		m.policies[i] = p.At(m.now)
	}
	var sums [2]savings.Change
	var hasResized [2]bool
	for i, target := range m.targets {
		// The first target is not in the sale.
		policies := m.policies[:min(i+1, 2)]
		target.Policies = slices.Clone(policies)
		before := target.Workload
		runPass(target, m.now, allWrites)
		target.Policies = policies
		if target.Workload != before {
			target.Workload.Written = m.now
			hasWritten = true
		}
		for j := range policies {
			sums[j] = sums[j].With(target.SavingsUnder(policies[j]))
			if target.Workload.Size != before.Size && target.Credited(m.now) == policies[j] {
				hasResized[j] = true
			}
		}
	}
	for j, p := range m.policies[:statusWrites] {
		before := p.Status.Savings
		UpdateSavings(p, &p.Status, sums[j], hasResized[j])
		hasWritten = hasWritten || p.Status.Savings != before
	}
	return hasWritten
}

// disturb wakes or deploys a target now and then.
func (m *month) disturb() {
	i := m.random.IntN(len(m.targets))
	w := new(*m.targets[i].Workload)
	switch m.random.IntN(300) {
	case 0:
		w.AwakeUntil = m.now.Add(time.Duration(1+m.random.IntN(6)) * time.Hour).Format(time.RFC3339)
	case 1:
		// A deploy that repeats the size which Upkeep has set is not seen as one.
		if size := 2 + m.random.Int32N(7); size != w.Size.Max {
			m.originals[i] = size
			w.Size = sizing.Exactly(size)
			w.Deployed = sizing.Owned{Min: true, Max: true}
			w.State = w.WithOriginalSaved()
		}
	default:
		return
	}
	w.Written = m.now
	m.targets[i].Workload = w
}

func (m *month) liveOneHeartbeat() {
	var replicas int64
	for i, target := range m.targets {
		replicas += int64(m.originals[i] - target.Workload.Size.Max)
	}
	freed := v1alpha1.Freed{Replicas: replicas, CPU: float64(replicas) / 4, MemoryGiB: float64(replicas) * 2}
	date := savings.DateOf(m.now)
	m.freed[date] = savings.Sum(m.freed[date], savings.Over(freed, heartbeatMinutes*time.Minute))
	m.now = m.now.Add(heartbeatMinutes * time.Minute)
}

func (m *month) counted() map[string]v1alpha1.SavedHours {
	days := map[string]v1alpha1.SavedHours{}
	for _, p := range m.policies {
		for _, day := range savings.DaysUpTo(p.Status.Savings, m.now) {
			days[day.Date] = savings.Sum(days[day.Date], day.SavedHours)
		}
	}
	return days
}

func TestSavingsAreTheSumOverAMonth(t *testing.T) {
	for seed := range uint64(4) {
		m := newMonth(t, seed)
		hasCrashes := seed%2 == 1
		// A crash can cost a heartbeat of all that the targets can differ by.
		const mostPerCrash = 3 * 12 * heartbeatMinutes / 60.0
		mayDiffer := map[string]float64{}
		for end := m.now.AddDate(0, 0, 30); m.now.Before(end); m.liveOneHeartbeat() {
			m.disturb()
			if hasCrashes && m.random.IntN(4) == 0 {
				if m.pass(m.random.IntN(2)) || m.hasUnrecordedChange() {
					mayDiffer[savings.DateOf(m.now)] += mostPerCrash
				}
				continue
			}
			m.pass(2)
			if m.pass(2) {
				t.Fatalf("seed %d: a repeated pass at %s writes", seed, m.now)
			}
		}
		counted := m.counted()
		for date, want := range m.freed {
			got := counted[date]
			isNear := math.Abs(got.ReplicaHours-want.ReplicaHours) <= mayDiffer[date]+0.001
			hasRequests := math.Abs(got.CPUHours-got.ReplicaHours/4)+math.Abs(got.MemoryGiBHours-got.ReplicaHours*2) < 0.001
			if !isNear || !hasRequests {
				t.Errorf("seed %d, %s: counted %v, and there were %v, give or take %v", seed, date, got, want, mayDiffer[date])
			}
		}
	}
}

func (m *month) hasUnrecordedChange() bool {
	var recorded, actual int64
	for _, p := range m.policies {
		recorded += savings.CurrentOf(p.Status.Savings).Replicas
	}
	for _, target := range m.targets {
		actual += target.Freed().Replicas
	}
	return recorded != actual
}

func TestACrashAfterAWakeCountsNothingMore(t *testing.T) {
	m := newMonth(t, 0)
	m.now = at("12-21 20:00")
	m.pass(2)
	asleep := savings.CurrentOf(m.policies[0].Status.Savings).Replicas
	m.now = at("12-22 08:00")
	m.pass(0)
	m.now = at("12-22 11:00")
	m.pass(2)
	if got, want := m.counted()["2026-12-22"].ReplicaHours, float64(asleep)*8; got != want || want == 0 {
		t.Errorf("counted %v replica-hours, want %v", got, want)
	}
}

func TestOnlyTheLastDaysAreKept(t *testing.T) {
	asleep := savings.Record(nil, savings.Change{Freed: v1alpha1.Freed{Replicas: 1}, Now: born})
	days := savings.Record(asleep, savings.Change{Now: born.AddDate(70, 0, 0)}).Days
	if len(days) != savings.KeptDays || days[0].ReplicaHours != 24 || days[len(days)-1].ReplicaHours != 9 {
		t.Errorf("got %v", days)
	}
}

func TestADeletionErasesNoHoursBeforeIt(t *testing.T) {
	m := newMonth(t, 0)
	m.now = at("12-21 20:00")
	m.pass(2)
	asleep := savings.CurrentOf(m.policies[0].Status.Savings).Replicas
	// One that sleeps on gets a write that is not about its size.
	m.targets[0].Workload.Written = at("12-21 20:01")
	m.targets = m.targets[:2]
	m.now = at("12-21 23:00")
	m.pass(2)
	if got, want := m.counted()["2026-12-21"].ReplicaHours, float64(asleep)*3; got != want {
		t.Errorf("counted %v replica-hours, want %v", got, want)
	}
}
