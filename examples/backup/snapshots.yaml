# A VolumeSnapshot of each matching claim, every hour.
apiVersion: upkeep.dev/v1alpha1
kind: BackupSchedule
metadata: {name: volumes, namespace: db}
spec:
  schedule: "@hourly"
  claimSelector: {matchLabels: {app: postgres}}
  timeout: 30m
  freshWithin: 3h
  retention: {keepHourly: 24, keepDaily: 7}
  template:
    apiVersion: snapshot.storage.k8s.io/v1
    kind: VolumeSnapshot
    spec: {volumeSnapshotClassName: csi}
