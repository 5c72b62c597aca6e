# With method volumeSnapshot, pruning removes the snapshots too.
apiVersion: upkeep.dev/v1alpha1
kind: BackupSchedule
metadata: {name: nightly, namespace: db}
spec:
  schedule: "0 2 * * *"
  timeZone: Europe/Berlin
  timeout: 4h
  retention: {keepLast: 3, keepDaily: 7, keepWeekly: 4}
  template:
    apiVersion: postgresql.cnpg.io/v1
    kind: Backup
    spec: {cluster: {name: main}, method: volumeSnapshot}
