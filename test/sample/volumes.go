package sample

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/schedule/instant"
	"upkeep.dev/upkeep/test/testbed"
)

// storefront is the namespace that has volumes.
const storefront = "storefront"

const pvcYAML = `
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: %[1]s, namespace: storefront, %[2]s}
spec: {accessModes: [ReadWriteOnce], volumeName: %[1]s, resources: {requests: {storage: 10Gi}}}`

const snapshotsYAML = `
apiVersion: upkeep.dev/v1alpha1
kind: BackupSchedule
metadata: {name: nightly, namespace: storefront, annotations: {upkeep.dev/run-now: %q}}
spec:
  schedule: "0 3 * * *"
  timeZone: Europe/Berlin
  claimSelector: {matchLabels: {backup: nightly}}
  template: {apiVersion: snapshot.storage.k8s.io/v1, kind: VolumeSnapshot, spec: {}}
  freshWithin: 26h
  retention: {keepLast: 3, keepDaily: 7}`

// addVolumes adds one that is backed up, one that needs no backup, and one that has been forgotten.
func addVolumes(ctx context.Context, c *testbed.Cluster, now time.Time) error {
	var errs []error
	for name, metadata := range map[string]string{
		"catalog": "labels: {backup: nightly}", "cache": `annotations: {upkeep.dev/backup: "false"}`, "uploads": "",
	} {
		errs = append(errs, apply(ctx, c, fmt.Sprintf(pvcYAML, name, metadata)),
			c.Kube.Patch(ctx, kube.PVCs.Ref(storefront, name).Sub("status"), json.RawMessage(`{"status": {"phase": "Bound"}}`), nil))
	}
	return errors.Join(append(errs, apply(ctx, c, fmt.Sprintf(snapshotsYAML, instant.Format(now))))...)
}
