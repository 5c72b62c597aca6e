// Package postgres runs the shipped examples of a dump and of snapshots under a hook, with their drills, against a real PostgreSQL.
package postgres

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/backup"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/test/harness"
	"upkeep.dev/upkeep/test/testbed"
)

var (
	cluster *testbed.Cluster
	// programs is the folder with PostgreSQL's.
	programs string
)

func TestMain(m *testing.M) {
	initdb, err := testbed.Tool("initdb")
	if err == nil {
		initdb, err = filepath.EvalSymlinks(initdb)
	}
	if err != nil {
		fmt.Println("skipped the drill of a real database:", err)
		return
	}
	programs = filepath.Dir(initdb)
	harness.Main(m, &cluster, func(ctx context.Context) error { return harness.Install(ctx, cluster, "base") })
}

// A database is a server that listens only on a socket, in the folder host.
type database struct {
	ctx        context.Context
	host, data string
}

func (d *database) command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(d.ctx, filepath.Join(programs, program), args...)
	cmd.Dir = d.host
	cmd.Env = []string{"PGDATA=" + d.data, "PGHOST=" + d.host, "PGUSER=shop", "PGDATABASE=postgres"}
	testbed.RunUnprivileged(cmd)
	return cmd
}

func (d *database) run(program string, args ...string) error {
	if out, err := d.command(program, args...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", program, err, out)
	}
	return nil
}

// startDatabase starts an empty one, with its files in that folder, or else in one of its own. The flags are for initdb.
func startDatabase(b *harness.Bed, data string, flags ...string) *database {
	b.Helper()
	dir, err := testbed.TempDirForAnyUser()
	b.Must(err)
	ctx, stop := context.WithCancel(b.Ctx)
	d := &database{ctx: ctx, host: dir, data: cmp.Or(data, dir+"/data")}
	server := d.command("postgres", "-k", dir, "-c", "listen_addresses=", "-c", "fsync=off")
	b.Cleanup(func() {
		stop()
		_ = server.Wait() // it was interrupted
		b.Must(os.RemoveAll(dir))
	})
	b.Must(d.run("initdb", append(flags, "--username=shop", "--auth=trust", "--no-sync")...))
	b.Must(server.Start())
	b.Must(testbed.Poll(ctx, time.Minute, func() error { return d.run("pg_isready") }))
	return d
}

func applyExample(b *harness.Bed, name string) {
	b.Helper()
	example, err := os.ReadFile(harness.Path("examples", "backup", name))
	b.Must(err)
	b.Apply("%s", strings.Replace(string(example), ", namespace: db", "", 1))
}

// A night is the example in a namespace, with all that it needs.
type night struct {
	*harness.Rig
	kubelet *testbed.Kubelet
	now     time.Time
}

func (n *night) status() v1alpha1.BackupScheduleStatus {
	return harness.Get[v1alpha1.BackupSchedule](n.Bed, policy.BackupSchedules, "pg-dump").Status
}

// dump makes the next night's backup, and returns when its Job has completed, before Upkeep has seen that.
func (n *night) dump() (name string) {
	n.Helper()
	n.now = n.now.AddDate(0, 0, 1)
	n.AtTime(n.now).Ping()
	name = n.status().LastBackup
	n.Eventually("whether the dump has ended", func() any {
		return kube.TerminalCondition(harness.Get[batchv1.Job](n.Bed, kube.Jobs, name)) != nil
	}, true)
	n.Equal("what the dump printed", n.kubelet.Logs(name), "")
	return name
}

// drill returns what the drill of that backup has printed.
func (n *night) drill(backup string) string {
	n.Helper()
	n.Eventually("the drill", func() any {
		n.Ping()
		run := n.status().Drill.Run
		return fmt.Sprint(run.Backup, " ", run.Phase)
	}, backup+" Ended")
	return n.kubelet.Logs(n.status().Drill.Run.Name)
}

func (n *night) fileOf(backup string) string {
	return filepath.Join(n.kubelet.Volume("dumps"), backup+".dump")
}

func TestTheExampleProvesARealDumpAndKeepsIt(t *testing.T) {
	b := harness.New(t, cluster)
	kubelet, err := cluster.StartKubelet(b.Ctx, b.NS, programs)
	b.Must(err)
	t.Cleanup(kubelet.Stop)
	db := startDatabase(b, "")
	b.Must(db.run("psql", "-c", `create table orders as select n, md5(n::text) from generate_series(1, 1200) n`,
		"-c", `create table "Odd name" as select generate_series(1, 34)`))
	b.Apply("{apiVersion: v1, kind: Secret, metadata: {name: pg-dump}, stringData: {PGHOST: %s, PGUSER: shop, PGDATABASE: postgres}}", db.host)
	applyExample(b, "pg-dump.yaml")
	n := &night{Rig: harness.NewRig(b, b.Account("upkeep-backup"), backup.New), kubelet: kubelet, now: harness.Day("Mon 01:00")}

	proven := n.dump()
	b.Contains(n.drill(proven), "restored 1234 rows")
	b.Contains(b.Condition(policy.BackupSchedules, "pg-dump", v1alpha1.ConditionVerified), "True Verified: backup "+proven)

	// Eight nights in a row, the dump is cut short after its Job has succeeded.
	var truncated []string
	for range 8 {
		name := n.dump()
		truncated = append(truncated, name)
		file, err := os.Stat(n.fileOf(name))
		b.Must(err)
		b.Must(os.Truncate(n.fileOf(name), file.Size()/2))
		b.Contains(n.drill(name), "pg_restore: error")
		b.Contains(b.Condition(policy.BackupSchedules, "pg-dump", v1alpha1.ConditionVerified), "False Unrestorable: backup "+name)
	}
	b.Equal("the backups that are left", b.Names(kube.Jobs), append([]string{proven}, truncated[1:]...))
	b.Equal("the last verified", n.status().LastVerified.Backup, proven)
	files, err := filepath.Glob(n.fileOf("*"))
	b.Must(err)
	b.Equal("how many files are left", len(files), 8)
	b.Equal("the oldest file", files[0], n.fileOf(proven))

	// Once a newer one is proven, the old one may go.
	b.Contains(n.drill(n.dump()), "restored 1234 rows")
	n.Ping()
	b.Equal("whether the old one is left", strings.Contains(fmt.Sprint(b.Names(kube.Jobs)), proven), false)
}
