package chaos

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"upkeep.dev/upkeep/test/harness"
	"upkeep.dev/upkeep/test/testbed"
)

// A simulation is one run of the copies under faults, with the record of what happened in it.
type simulation struct {
	*harness.Bed
	// stripPreconditions makes the proxies remove the preconditions of deletes, as a bug would.
	stripPreconditions bool

	copies        [3]atomic.Pointer[testbed.Upkeep]
	supervisors   sync.WaitGroup
	faultsStopped atomic.Bool
	// Each proxy handler holds a read lock on activeHandlers. A handler can outlive
	// its client, so the end of the run takes the write lock to wait for them all.
	activeHandlers sync.RWMutex

	// locks also guard the maps that follow, each of which belongs to one group.
	locks
	originalReplicas map[string]int32 // The key is the Deployment's name.
	completionsGiven map[string]int32 // The key is the parent of the shares.
	noticeBegan      map[types.UID]time.Time
	readySince       readySince

	environment *environment
	freeze      atomic.Pointer[freeze]
	// createdJobs holds every backup and share that was ever created.
	createdJobs, drillOfSlot sync.Map
	// lastHook is by the name of an attempt's hooks, and cutUnderLock has the names of backups.
	lastHook, cutUnderLock sync.Map

	// mu guards the fields below.
	mu         sync.Mutex
	random     *rand.Rand
	counts     map[string]int
	faultCount int
	violations []string
}

func newSimulation(t *testing.T) *simulation {
	return &simulation{
		Bed:              harness.New(t, hub),
		originalReplicas: map[string]int32{},
		completionsGiven: map[string]int32{},
		noticeBegan:      map[types.UID]time.Time{},
		readySince:       readySince{},
		random:           rand.New(rand.NewPCG(*seed, 0)),
		counts:           map[string]int{},
	}
}

// runUntil runs the chores of all four functions.
func (s *simulation) runUntil(done func() bool) {
	s.createObjects()
	s.run(done, func(tick int) {
		s.simulateUsers(tick)
		s.freezeNowAndThen(tick)
		if tick%10 == 5 {
			s.checkInvariantUnderFaults()
		}
	})
}

// run injects faults until done returns true, a violation is found, or the ticks run out.
// It calls done with s.mu held.
func (s *simulation) run(done func() bool, onTick func(tick int)) {
	for i := range s.copies {
		s.supervisors.Go(func() { s.superviseCopy(i) })
	}
	defer s.stopFaults()

	maxTicks := 1000 + *minFaults
	for tick := 1; ; tick++ {
		onTick(tick)
		s.sendPings(tick)
		// The first restart comes early, so that a short run has one too.
		if tick%150 == 20 {
			s.restartAPIServer()
		}
		time.Sleep(200 * time.Millisecond)

		s.mu.Lock()
		finished := done() || len(s.violations) > 0 || tick > maxTicks
		s.mu.Unlock()
		if finished {
			return
		}
	}
}

// hasSeen returns a test of whether a run is done.
func (s *simulation) hasSeen(faults int, things []string) func() bool {
	return func() bool { return s.faultCount >= faults && len(s.neverHappened(things)) == 0 }
}

func (s *simulation) checkRun(things []string) {
	s.Logf("seed %d, %d faults: %v", *seed, s.faultCount, s.counts)
	s.Equal("violations under faults", s.violations, "[]")
	s.Equal("what never happened", s.neverHappened(things), "[]")
}

// neverHappened returns those of the things that have not been counted.
func (s *simulation) neverHappened(things []string) []string {
	return slices.DeleteFunc(slices.Clone(things), func(what string) bool { return s.counts[what] > 0 })
}

// stopFaults ends the copies, and waits for their last requests.
func (s *simulation) stopFaults() {
	s.faultsStopped.Store(true)
	s.supervisors.Wait()
	s.activeHandlers.Lock()
	defer s.activeHandlers.Unlock()
}

func (s *simulation) intN(n int) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.random.IntN(n)
}

// oneIn returns true once in n calls, on average.
func (s *simulation) oneIn(n int) bool {
	return s.intN(n) == 0
}

func (s *simulation) count(what string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.counts[what]++
}

// countFault records something that counts towards the -faults flag.
func (s *simulation) countFault(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.counts["fault: "+name]++
	s.faultCount++
}

func (s *simulation) hasHadItsFaults() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.faultCount >= *minFaults
}

func (s *simulation) recordViolation(format string, args ...any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.violations = append(s.violations, fmt.Sprintf(format, args...))
}

// recordIfFailed takes the place of Must, which may not be called from a proxy's goroutine.
func (s *simulation) recordIfFailed(err error) {
	if err != nil {
		s.recordViolation("the test's own request failed: %v", err)
	}
}
