package backup

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/schedule/duration"
	"upkeep.dev/upkeep/internal/wording"
)

// Velero differs from the other kinds in three ways. It expires backups by itself.
// It re-creates a deleted one from its bucket, so deleting takes a request. And
// clusters that share a bucket see each other's backups, labels included.

var (
	deleteRequests = kube.Resource{Group: "velero.io", Version: "v1", Kind: "DeleteBackupRequest", Plural: "deletebackuprequests"}
	veleroDeleting = match{".status.phase", []string{"Deleting"}}
)

const tenYears = 3650 * duration.Day

func veleroTTL(spec map[string]any, p *plan) {
	if ttl, ok := ownTTL(spec); p.retention.set() && ok && ttl == 0 { // which Velero takes for 30 days
		spec["ttl"] = tenYears.String()
	}
}

func veleroCaveat(spec map[string]any) string {
	if ttl, _ := ownTTL(spec); ttl > 0 && ttl < tenYears {
		return fmt.Sprintf("Velero expires these backups after %s, whatever retention says; remove ttl from the template", duration.Format(ttl))
	}
	return ""
}

func ownTTL(spec map[string]any) (ttl time.Duration, readable bool) {
	if spec["ttl"] == nil {
		return 0, true
	}
	ttl, err := time.ParseDuration(fmt.Sprint(spec["ttl"]))
	return ttl, err == nil
}

// checkVeleroTTL guards Velero itself: its schema takes any text, but one that it cannot read breaks its lists.
func checkVeleroTTL(spec map[string]any) error {
	if _, ok := ownTTL(spec); !ok {
		return errors.New("template.spec.ttl is not a duration that Velero can read; write hours, like 720h")
	}
	return nil
}

type deleteRequest struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		BackupName string `json:"backupName"`
	} `json:"spec"`
	Status struct {
		Errors []string `json:"errors,omitempty"`
	} `json:"status,omitzero"`
}

// observeDeleteRequests marks the backups that anyone has asked Velero to delete. Even after a failure, part of the data may be gone.
func observeDeleteRequests(ctx context.Context, c *kube.Client, plans []*plan) {
	all := kube.Gather(ctx, c, deleteRequests, namespacesOf(plans), kube.Whole[deleteRequest])
	for _, p := range plans {
		found := all[kube.Query{Namespace: p.Namespace}]
		p.cannotSee(found.Err)
		for _, r := range found.Items {
			i := slices.IndexFunc(p.backups, func(b *backup) bool { return b.name == r.Spec.BackupName })
			if i < 0 {
				continue
			}
			b := p.backups[i]
			refused := b.state == running || len(r.Status.Errors) > 0 && r.Name != requestName(b)
			if refused && !b.deleting {
				continue // Velero has not touched it
			}
			if b.deleting, b.abandoned = true, false; len(r.Status.Errors) > 0 {
				b.stuck = fmt.Sprintf("%s; delete %s to try again", wording.FirstFew(r.Status.Errors, "; "), deleteRequests.Of(r))
			}
		}
	}
}

// requestName follows from the backup, so that all copies make one request between them.
func requestName(b *backup) string { return b.name + "-prune" }

func requestDeletion(ctx context.Context, c *kube.Client, p *plan, b *backup) error {
	r := &deleteRequest{TypeMeta: deleteRequests.TypeMeta()}
	r.Namespace, r.Name, r.Spec.BackupName = p.Namespace, requestName(b), b.name
	r.Labels = map[string]string{"velero.io/backup-name": b.name, "velero.io/backup-uid": string(b.version.UID)}
	return c.Create(ctx, deleteRequests, r)
}
