package chaos

import (
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/test/harness"
)

// This file has a schedule of snapshots. Their driver flaps and loses status, and so does the schedule's owner.

const (
	snapshotSchedule = "volumes"
	snapshotsKept    = 5
	mistypedOutcome  = `outcome: {succeeded: {jsonPath: .status.readyToUze, values: ["true"]}}`
)

var snapshots = kube.Resource{Group: "snapshot.storage.k8s.io", Version: "v1", Kind: "VolumeSnapshot", Plural: "volumesnapshots"}

type snapshot struct {
	kube.Metadata
	Spec struct {
		Source struct{ PersistentVolumeClaimName string }
	}
	Status struct{ ReadyToUse bool }
}

// readySince has the time at which each snapshot was first ready.
type readySince map[types.UID]time.Time

func TestNoGoodSnapshotIsLostUnderFaults(t *testing.T) {
	mustHappen := []string{
		"operator: flapped", "operator: lost a status", "user: schedule made again", "user: status erased", "work: snapshot pruned",
	}
	s := newSimulation(t)
	s.createSnapshotSchedule()
	s.run(s.hasSeen(*minFaults/5, mustHappen), func(tick int) {
		defer s.lock(snapshots.Plural)()
		s.runSnapshotDriver()
		s.meddleWithSnapshotSchedule(tick)
	})
	s.checkRun(mustHappen)

	s.checkSnapshotsRecover(restoreSlotAfter(time.Now().Add(heartbeatInterval)))
	s.Equal("violations after the faults stopped", s.violations, "[]")
}

func (s *simulation) createSnapshotSchedule() {
	for _, name := range []string{"data", "wal"} {
		s.Object(kube.PVCs, name, "", "volumeName: "+name+", accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}")
	}
	s.applySnapshotSchedule("")
}

func (s *simulation) applySnapshotSchedule(more string) {
	s.Policy("BackupSchedule", snapshotSchedule, `schedule: "*/3 * * * * *", claimSelector: {}, timeout: 4s,
  template: {apiVersion: snapshot.storage.k8s.io/v1, kind: VolumeSnapshot, spec: {}},
  retention: {keepLast: %d, keepFailed: 0, notice: 0s}, %s`, snapshotsKept, more)
	s.sendChangeEvent(policy.BackupSchedules, snapshotSchedule)
}

func (s *simulation) listSnapshots() []*snapshot {
	all, err := kube.All[snapshot](s.Ctx, hub.Kube, snapshots, kube.Query{Namespace: s.NS})
	s.recordIfFailed(err)
	return all
}

func (s *simulation) setReady(o *snapshot) {
	s.patch(hub, snapshots.Of(o).Sub("status"), `{"status": {"readyToUse": true}}`)
	if s.readySince[o.UID].IsZero() {
		s.readySince[o.UID] = time.Now()
	}
}

// runSnapshotDriver takes back only a success that Upkeep has had its chance to see.
func (s *simulation) runSnapshotDriver() {
	for _, o := range s.listSnapshots() {
		outcome := o.Labels[v1alpha1.LabelOutcome]
		wasSeen := outcome == v1alpha1.OutcomeSucceeded || outcome == "" && time.Since(s.readySince[o.UID]) > time.Minute
		switch {
		case !o.Status.ReadyToUse && s.oneIn(8):
			s.setReady(o)
		case !o.Status.ReadyToUse || !wasSeen:
		case s.oneIn(40):
			s.patch(hub, snapshots.Of(o).Sub("status"), `{"status": {"readyToUse": false}}`)
			s.count("operator: flapped")
		case s.oneIn(50):
			s.patch(hub, snapshots.Of(o).Sub("status"), `{"status": null}`)
			s.count("operator: lost a status")
		}
	}
}

// meddleWithSnapshotSchedule makes it again with a typo, corrects that, and later erases its status.
func (s *simulation) meddleWithSnapshotSchedule(tick int) {
	switch tick % 150 {
	case 100:
		s.Run("delete", "backupschedule", snapshotSchedule)
		s.applySnapshotSchedule(mistypedOutcome)
		s.count("user: schedule made again")
	case 125:
		s.applySnapshotSchedule("")
	case 149:
		s.patch(hub, s.Ref(policy.BackupSchedules, snapshotSchedule).Sub("status"), `{"status": null}`)
		s.count("user: status erased")
	}
}

// judgeSnapshotDeletion lets one that was ever good go only if enough newer ones of its PVC were too.
func (s *simulation) judgeSnapshotDeletion(name string, send sendFunc) {
	pruned := find[snapshot](s, s.Ref(snapshots, name))
	if !send() || s.readySince[pruned.UID].IsZero() {
		return
	}
	s.count("work: snapshot pruned")
	newer := 0
	for _, other := range s.listSnapshots() {
		if other.Spec == pruned.Spec && other.Name > name && !s.readySince[other.UID].IsZero() {
			newer++
		}
	}
	if newer < snapshotsKept {
		s.recordViolation("%s was once good, and was pruned with only %d newer; it had %v and %+v", name, newer, pruned.Labels, pruned.Status)
	}
}

// checkSnapshotsRecover gives the driver some good slots.
func (s *simulation) checkSnapshotsRecover(now time.Time) {
	s.applySnapshotSchedule("")
	backup := s.newJudgedRigs(now)[2]
	for slot := snapshotsKept + 1; slot >= 0; slot-- {
		backup.AtTime(now.Add(time.Duration(-slot) * 3 * time.Second))
		for range 2 {
			for _, o := range s.listSnapshots() {
				s.setReady(o)
			}
			backup.Pass(s.NS)
		}
	}
	s.Contains(s.Condition(policy.BackupSchedules, snapshotSchedule, v1alpha1.ConditionBackedUp), "True")
	s.Equal("snapshots", len(s.listSnapshots()), 2*snapshotsKept)
}

// addGoodSnapshot is for the test of the judge.
func (s *simulation) addGoodSnapshot(name string) {
	s.Object(snapshots, name, "", "source: {persistentVolumeClaimName: data}")
	s.setReady(harness.Get[snapshot](s.Bed, snapshots, name))
}
