package postgres

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/backup"
	"upkeep.dev/upkeep/internal/catalog"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/test/harness"
	"upkeep.dev/upkeep/test/testbed"
)

// transfers keeps the sum of the balances at 0. Its checkpoints stand for those of a server that is written to for minutes.
const transfers = `begin\;
update accounts set balance = balance - 1 where id = (select 1 + floor(random() * 500))\;
update accounts set balance = balance + 1 where id = (select 501 + floor(random() * 500))\;
checkpoint\; commit \watch 0.05
`

// A bank is a database on two volumes under a steady load, with the example's schedule, and a stand-in for a CSI driver.
type bank struct {
	*harness.Rig
	db      *database
	kubelet *testbed.Kubelet
	night   time.Time
}

func newBank(t *testing.T) *bank {
	b := harness.New(t, cluster)
	kubelet, err := cluster.StartKubelet(b.Ctx, b.NS, programs)
	b.Must(err)
	t.Cleanup(kubelet.Stop)
	for _, pvc := range []string{"data", "wal"} {
		b.Must(errors.Join(os.Mkdir(kubelet.Volume(pvc), 0o777), os.Chmod(kubelet.Volume(pvc), 0o777)))
		b.Apply(`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: %s, labels: {app: postgres}},
  spec: {volumeName: pv-%[1]s, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`, pvc)
	}
	db := startDatabase(b, filepath.Join(kubelet.Volume("data"), "pgdata"), "--wal-segsize=1", "--waldir="+kubelet.Volume("wal")+"/pgwal")
	b.Must(db.run("psql", "-c", "create table accounts as select id, 0 as balance from generate_series(1, 1000) id"))
	load := db.command("psql", "--quiet")
	load.Stdin = strings.NewReader(transfers)
	b.Must(load.Start())
	go func() { _ = load.Wait() }() // it ends with the server

	b.Apply("{apiVersion: v1, kind: Secret, metadata: {name: postgres}, stringData: {PGHOST: %s, PGUSER: shop, PGDATABASE: postgres}}", db.host)
	applyExample(b, "postgres-volumes.yaml")
	k := &bank{Rig: harness.NewRig(b, b.Account("upkeep-backup"), backup.New), db: db, kubelet: kubelet, night: harness.Day("Mon 02:00")}
	k.Proxy.SetHook(k.provision)
	return k
}

// provision fills a new PVC from its snapshot.
func (k *bank) provision(w http.ResponseWriter, r *http.Request, server http.Handler) {
	if r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/persistentvolumeclaims") {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		var pvc corev1.PersistentVolumeClaim
		err := json.Unmarshal(body, &pvc)
		if err = cmp.Or(err, os.Rename(k.kubelet.Volume(pvc.Spec.DataSource.Name), k.kubelet.Volume(pvc.Name))); err != nil {
			k.Errorf("provisioning %s: %v", pvc.Name, err)
		}
	}
	server.ServeHTTP(w, r)
}

// cut copies the volumes of a slot one after the other, with a pause in between.
func (k *bank) cut(slot string) {
	k.Helper()
	for _, pvc := range []string{"wal", "data"} {
		name := slot + "-" + pvc
		// A file that goes while it is being copied is one of the things that the lock is to prevent.
		_ = exec.CommandContext(k.Ctx, "cp", "-a", k.kubelet.Volume(pvc), k.kubelet.Volume(name)).Run()
		k.SetStatus(catalog.VolumeSnapshots.Resource, name, "readyToUse: true")
		time.Sleep(300 * time.Millisecond)
	}
}

// nextNight takes one slot through its backup and its drill, by a clock that runs three times too fast. It returns the result.
func (k *bank) nextNight() v1alpha1.DrillRun {
	k.Helper()
	k.night = k.night.AddDate(0, 0, 1)
	slot, start, isCut := "postgres-"+k.night.Format(v1alpha1.SlotLayout), time.Now(), false
	var drill v1alpha1.DrillRun
	k.Must(testbed.Poll(k.Ctx, time.Minute, func() error {
		k.AtTime(k.night.Add(3 * time.Since(start))).Ping()
		status := harness.Get[v1alpha1.BackupSchedule](k.Bed, policy.BackupSchedules, "postgres").Status
		if status.Run.Phase == v1alpha1.RunRunning && !isCut {
			k.cut(slot)
			isCut = true
		}
		if run := status.Drill.Run; run != nil && run.Slot.Time.Equal(k.night) && run.Phase == v1alpha1.DrillEnded && !status.Hooks.IsUnderWay() {
			drill = *run
			return nil
		}
		time.Sleep(200 * time.Millisecond)
		return fmt.Errorf("the run is %+v, the hooks are %+v, and the lock has printed %q", status.Run, status.Hooks, k.kubelet.Logs("hook-"))
	}))
	for _, pvc := range []string{"data", "wal"} {
		k.Must(os.RemoveAll(k.kubelet.Volume(drill.Name + "-copy-" + pvc)))
	}
	return drill
}

func (k *bank) transfersSoFar() string {
	out, err := k.db.command("psql", "-At", "-c", "select sum(balance) from accounts where balance > 0").Output()
	k.Must(err)
	return string(out)
}

func TestEverySlotUnderTheExamplesHookRestores(t *testing.T) {
	k := newBank(t)
	for night := range 20 {
		before := k.transfersSoFar()
		drill := k.nextNight()
		k.Equal(fmt.Sprintf("night %d, whose check printed\n%s", night, k.kubelet.Logs(drill.Name)), drill.Result, v1alpha1.DrillVerified)
		k.Equal("whether the load went on", k.transfersSoFar() != before, true)
	}
	k.Eventually("Jobs that are left", func() any { return k.Names(kube.Jobs) }, "[]")
}

func TestWithoutTheHookASlotDoesNotRestore(t *testing.T) {
	k := newBank(t)
	k.Patch(k.Ref(policy.BackupSchedules, "postgres"), "spec: {hooks: null}")
	for range 20 {
		if drill := k.nextNight(); drill.Result == v1alpha1.DrillUnrestorable {
			k.Contains(k.kubelet.Logs(drill.Name), "could not locate a valid checkpoint record")
			return
		}
	}
	t.Error("every slot was restored, so the test with the hook proves nothing")
}
