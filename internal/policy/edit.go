package policy

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// A SeenSpec is what a status records of the fields that decide a policy's slots.
type SeenSpec struct {
	Hash string
	Time *metav1.Time
	// LastSlot is the latest that was taken under them.
	LastSlot time.Time
}

// LastEdit returns when those fields, which now have that hash, were last changed. A change to one of the
// policy's Calendars counts too.
//
// If the edit's event was lost, taking the edit as made now would drop the slots since. So the
// server's record of the last write is used, unless the status shows that it cannot be the edit.
func LastEdit(p Policy, seen SeenSpec, hash string, calendars Exclusions, now time.Time) time.Time {
	switch seen.Hash {
	case "":
		return p.GetCreationTimestamp().UTC()
	case hash:
		return instant.OrZero(seen.Time)
	}
	now = now.Truncate(time.Second)
	oldSpecSeen := instant.Latest(instant.OrZero(seen.Time), seen.LastSlot)
	lastWrite := instant.Latest(kube.LastWrite(p, ""), calendars.Written)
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

// RecordedEdit returns the last edit of a policy's slots that its status records, or zero.
func RecordedEdit(p Policy) time.Time {
	switch p := p.(type) {
	case *Scale:
		return instant.OrZero(p.Status.SpecTime)
	case *v1alpha1.BackupSchedule:
		return instant.OrZero(p.Status.SpecTime)
	}
	return time.Time{}
}
