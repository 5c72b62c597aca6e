package functions

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/test/harness"
	"upkeep.dev/upkeep/test/testbed"
)

func TestEveryBackupIsMadeBeforeAnyLastStatus(t *testing.T) {
	r := backingUp(t)
	for _, name := range []string{"db", "files"} {
		r.Policy("BackupSchedule", name, `schedule: "0 2 * * *", %s`, harness.JobTemplate)
	}
	r.Before(http.MethodPut, "/files/status", func() { time.Sleep(300 * time.Millisecond) })
	var methods []string
	for _, write := range r.Writes(func() { r.At("Mon 02:00").Ping() }) {
		methods = append(methods, strings.Fields(write)[0])
	}
	r.Equal("the last writes", methods[len(methods)-2:], "[PUT PUT]")
}

func TestPruningDoesNotWaitForOtherSchedulesBackups(t *testing.T) {
	r := backingUp(t)
	for _, name := range []string{"db", "files"} {
		r.Policy("BackupSchedule", name, `schedule: "0 2 * * *", retention: {keepLast: 1, notice: 0s}, %s`, harness.JobTemplate)
	}
	for _, name := range []string{"db-21010101t020000", "db-21010102t020000"} {
		r.FinishedJob(name, complete, day("Mon 00:00"), "labels: {upkeep.dev/schedule: db}")
	}
	// An edit during such a wait could not stop the pruning any more.
	waited := make(chan error, 1)
	r.Before(http.MethodPut, "/files/status", func() {
		waited <- testbed.Poll(r.Ctx, 5*time.Second, func() error {
			return harness.Want("db's backups", r.Names(kube.Jobs), "[db-21010102t020000 db-21010103t020000]")
		})
	})
	r.At("Mon 02:00").Ping()
	r.Must(<-waited)
}
