package policy

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"time"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// DateEdit returns when a policy's spec was edited, for a pass that is the first to see that.
// oldSpecSeen is the latest time at which the status shows the old spec in force.
//
// If the edit's event was lost, taking the edit as made now would drop the slots since. So the
// server's record of the last write is used, unless the status shows that it cannot be the edit.
func DateEdit(p Policy, oldSpecSeen, now time.Time) time.Time {
	now = now.Truncate(time.Second)
	lastWrite := kube.LastWrite(p, "")
	isTheEdit := lastWrite.After(kube.LastWrite(p, "status")) && lastWrite.After(oldSpecSeen)
	if !isTheEdit {
		return now
	}
	return instant.Earliest(lastWrite, now)
}

// Hash identifies some fields of a spec. Statuses and labels hold it, so the way it is made must never change.
func Hash(values ...any) string {
	data, _ := json.Marshal(values) // API types always marshal
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:8])
}
