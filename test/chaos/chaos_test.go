// Package chaos runs three copies of the real binary under seeded faults, and judges every write that they make.
//
// The faults are:
//
//   - events that are dropped, repeated or delayed
//   - requests that get 409, 429, 500, a timeout or an expired list token, that lose their reply, or that land late;
//     and watches that are refused or cut off
//   - a copy that is killed before or after a write, an API server that restarts, and a clock that is 7 to 16 s ahead
//   - objects that are replaced, marked, extended, taken into use or resized between a read and a write
//   - a hook that loses its lock, a freeze, snapshots and schedules that lose their status, and a schedule with a typo
//
// No write may break these promises:
//
//   - no deletion is early, wrong, unannounced, of something in use, or past maxDeletions
//   - no original size is lost, no PVC is lost to a resize, and no stage starts before its turn
//   - no backup, drill, hook or share runs twice, and no backup that retention wants is pruned
//   - no snapshot is a success unless it was cut under its lock
//   - nothing is deleted or shrunk from 3 s into a freeze
//
// Throughout, `upkeep status` must explain each size that is not its rule's, and each failed backup. At the end,
// one heartbeat must put everything right. Further tests break a promise on purpose, and pass only if that is caught.
//
// The seed fixes the sequence of random choices, but not which request gets which choice.
// So two runs with one seed are similar, but not the same.
package chaos

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"path/filepath"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/test/harness"
	"upkeep.dev/upkeep/test/testbed"
)

var (
	seed      = flag.Uint64("seed", 1, "seeds the faults and the work")
	minFaults = flag.Int("faults", 1000,
		"how many requests and processes to harm; delays, and faults in events, come on top")

	hub     *testbed.Cluster
	members = map[string]*testbed.Cluster{}
	binary  string
)

func TestMain(m *testing.M) {
	harness.Main(m, &hub, func(ctx context.Context) error {
		// The test finishes Jobs itself, which is faster than going through the Job controller.
		hub.StopControllers()
		for _, name := range []string{"east", "west"} {
			member, err := testbed.Start(ctx)
			if err != nil {
				return err
			}
			members[name] = member
			hub.OnStop(member.Stop)
		}
		if _, err := hub.Kubectl(ctx, "", "create", "namespace", harness.Home); err != nil {
			return err
		}
		// With a heartbeat, the copies keep alarms.
		if _, err := hub.Kubectl(ctx, "", "apply", "-n", harness.Home, "-f", harness.Path("triggers", "heartbeat.yaml")); err != nil {
			return err
		}
		if err := harness.InstallMoreKinds(ctx, hub); err != nil {
			return err
		}
		binary = filepath.Join(hub.Dir, "upkeep")
		return testbed.Build(binary)
	})
}

// Each of these should happen at least once, or the run has not tested all that it claims to.
var mustHappen = []string{
	"event: dropped",
	"event: repeated",
	"event: delayed",

	"fault: killed before a write",
	"fault: killed after a write",
	"fault: server restarted",
	"fault: clock ahead",
	"fault: 409",
	"fault: 429",
	"fault: 500",
	"fault: timeout",
	"fault: expired token",
	"fault: reply lost",
	"fault: watch refused",
	"fault: watch cut off",
	"request: delayed",

	"user: freeze",

	"race: Job replaced",
	"race: Job marked",
	"race: resized by hand",
	"race: ConfigMap replaced",
	"race: ConfigMap extended",
	"race: ConfigMap marked",
	"race: ConfigMap taken into use",
	"race: Pod replaced",

	"explained: a size",

	"work: resize",
	"work: autoscaler written",
	"work: custom resource written",
	"work: StatefulSet written",
	"work: app woken",
	"work: database hibernated",
	"work: daemonsets written",
	"work: scaledobjects written",
	"work: revisions written",
	"work: caches written",
	"work: Job deleted",
	"work: Pod deleted",
	"work: deletion announced",
	"work: announcement withdrawn",
	"work: ConfigMap deleted",
	"work: backup created",
	"work: backup pruned",
	"work: backup verified",
	"work: step created",
	"work: step deleted",
	"work: hook before",
	"work: hook during",
	"work: hook after",
	"work: cut under its lock",
	"work: woken for a backup",
	"work: put back to sleep",
	"work: share created",
}

func TestNoPromiseIsBrokenUnderFaults(t *testing.T) {
	s := newSimulation(t)
	s.runUntil(s.hasSeen(*minFaults, mustHappen))
	s.checkRun(mustHappen)

	s.checkConvergence()
	s.Equal("violations after the faults stopped", s.violations, "[]")
}

func TestAMissingPreconditionIsCaught(t *testing.T) {
	s := newSimulation(t)
	s.stripPreconditions = true
	// The first violation ends the run.
	s.runUntil(func() bool { return false })
	s.Contains(fmt.Sprint(s.violations), "wrong deletion")
}

func TestEachLossOfDataIsCaught(t *testing.T) {
	s := newSimulation(t)
	s.createObjects()
	s.stopFaults()
	proxy := s.Proxy(hub.Config)
	proxy.SetHook((&faultInjector{simulation: s, cluster: hub}).handle)
	careless, err := kube.New(proxy.Config, kube.Options{})
	s.Must(err)
	remove := func(resource kube.Resource, name string) {
		version := kube.VersionOf(harness.Get[kube.Metadata](s.Bed, resource, name))
		s.Must(careless.Delete(s.Ctx, s.Ref(resource, name), version, metav1.DeletePropagationBackground))
	}

	s.Must(careless.Patch(s.Ctx, s.Ref(kube.StatefulSets, statefulName), json.RawMessage(`{"spec": {"replicas": 2}}`), nil))
	s.addGoodSnapshot("good")
	remove(snapshots, "good")
	s.createConfigMap("mounted")
	s.useConfigMap("mounted")
	remove(configMaps, "mounted")
	s.freeze.Store(&freeze{until: time.Now().Add(time.Minute)})
	s.createConfigMap("frozen")
	remove(configMaps, "frozen")
	s.Must(careless.Patch(s.Ctx, s.Ref(kube.Deployments, autoscaledName), json.RawMessage(`{"spec": {"replicas": 0}}`), nil))
	s.Contains(fmt.Sprint(s.violations), "has lost a PVC", "was once good", "which is in use", "was deleted in a freeze", "shrank in a freeze")
}
