# Snapshots of several PVCs at one instant, for a CSI driver that can do that.
apiVersion: upkeep.dev/v1alpha1
kind: BackupSchedule
metadata: {name: group, namespace: db}
spec:
  schedule: "0 2 * * *"
  retention: {keepDaily: 7}
  template:
    apiVersion: groupsnapshot.storage.k8s.io/v1 # v1beta2 before Kubernetes 1.36
    kind: VolumeGroupSnapshot
    spec:
      source: {selector: {matchLabels: {app: postgres}}}
