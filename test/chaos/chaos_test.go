// Package chaos runs three copies of the real binary under seeded faults, and judges every write that they make.
//
// The seed fixes the stream of choices, but not which request meets which, so two runs are alike rather than equal.
package chaos

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"upkeep.dev/upkeep/test/harness"
	"upkeep.dev/upkeep/test/testbed"
)

var (
	seed   = flag.Uint64("seed", 1, "seeds the faults and the work")
	faults = flag.Int("faults", 1000, "how many requests and processes to harm; delays, and faults in events, come on top")

	hub     *testbed.Cluster
	members = map[string]*testbed.Cluster{}
	binary  string
)

func TestMain(m *testing.M) {
	harness.Main(m, &hub, func(ctx context.Context) (err error) {
		hub.StopControllers() // the test ends Jobs itself, and sooner
		for _, name := range []string{"east", "west"} {
			if members[name], err = testbed.Start(ctx); err != nil {
				return err
			}
			hub.OnStop(members[name].Stop)
		}
		binary = filepath.Join(hub.Dir, "upkeep")
		_, err = hub.Kubectl(ctx, "", "create", "namespace", harness.Home)
		return cmp.Or(err, testbed.Build(binary))
	})
}

// A storm is one run.
type storm struct {
	*harness.Bed
	// strip makes the proxies remove the preconditions of deletes, as a bug would.
	strip bool

	// turn is held for each write, of Upkeep's or the test's, so that one can be judged by what it met.
	turn      sync.Mutex
	originals map[string]int32 // by Deployment
	made      map[string]bool  // backups and shares
	given     map[string]int32 // completions, by parent

	copies  [3]atomic.Pointer[testbed.Upkeep]
	work    sync.WaitGroup
	serving sync.RWMutex // held by the proxies' handlers, which can outlive their clients
	calm    atomic.Bool

	mu         sync.Mutex
	random     *rand.Rand
	counts     map[string]int
	harm       int
	violations []string
}

func newStorm(t *testing.T) *storm {
	return &storm{Bed: harness.New(t, hub), random: rand.New(rand.NewPCG(*seed, 0)), counts: map[string]int{}, originals: map[string]int32{}, made: map[string]bool{}, given: map[string]int32{}}
}

func (s *storm) intN(n int) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.random.IntN(n)
}

func (s *storm) count(what string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.counts[what]++; strings.HasPrefix(what, "fault: ") {
		s.harm++
	}
}

func (s *storm) violate(format string, args ...any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.violations = append(s.violations, fmt.Sprintf(format, args...))
}

// rage runs until enough is true, or a promise is broken.
func (s *storm) rage(enough func() bool) {
	s.populate()
	for i := range s.copies {
		s.work.Go(func() { s.supervise(i) })
	}
	defer func() {
		s.calm.Store(true)
		s.work.Wait()
		s.serving.Lock()
		defer s.serving.Unlock()
	}()
	for tick, over := 1, false; !over; tick++ {
		s.live(tick)
		s.emit(testbed.Ping(""))
		if tick%150 == 50 {
			s.restartServer()
		}
		time.Sleep(200 * time.Millisecond)
		s.mu.Lock()
		over = enough() || len(s.violations) > 0 || tick > 1000+*faults
		s.mu.Unlock()
	}
}

func TestNoPromiseIsBrokenUnderFaults(t *testing.T) {
	s := newStorm(t)
	wanted := []string{
		"event: dropped", "event: repeated", "event: delayed", "fault: killed before a write", "fault: killed after a write", "fault: server restarted", "fault: clock ahead",
		"fault: 409", "fault: 429", "fault: 500", "fault: timeout", "request: delayed", "fault: expired token", "fault: reply lost",
		"race: Job replaced", "race: Job marked", "race: resized by hand", "work: resize", "work: autoscaler written", "work: custom resource written", "work: Job deleted", "work: backup created", "work: backup pruned", "work: share created",
	}
	missing := func() []string {
		return slices.DeleteFunc(slices.Clone(wanted), func(what string) bool { return s.counts[what] > 0 })
	}
	s.rage(func() bool { return s.harm >= *faults && len(missing()) == 0 })
	t.Logf("seed %d, %d faults: %v", *seed, s.harm, s.counts)
	s.Equal("broken promises", s.violations, "[]")
	s.Equal("what never happened", missing(), "[]")
	s.converge()
	s.Equal("broken promises", s.violations, "[]")
}

func TestAMissingPreconditionIsCaught(t *testing.T) {
	s := newStorm(t)
	s.strip = true
	s.rage(func() bool { return false })
	s.Contains(fmt.Sprint(s.violations), "wrong deletion")
}
