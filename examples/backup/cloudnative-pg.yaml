# With method volumeSnapshot, pruning removes the snapshots too. A backup fails while its Cluster hibernates, so it is woken.
# Each Sunday, a drill recovers the newest backup as a new Cluster, and queries that.
apiVersion: upkeep.dev/v1alpha1
kind: BackupSchedule
metadata: {name: nightly, namespace: db}
spec:
  schedule: "0 2 * * *"
  timeZone: Europe/Berlin
  timeout: 4h
  retention: {keepLast: 3, keepDaily: 7, keepWeekly: 4}
  needsAwake: [{apiVersion: postgresql.cnpg.io/v1, kind: Cluster, name: main}]
  template:
    apiVersion: postgresql.cnpg.io/v1
    kind: Backup
    spec: {cluster: {name: main}, method: volumeSnapshot}
  drill:
    schedule: "0 6 * * SUN"
    timeout: 2h
    steps:
    - name: db
      template:
        apiVersion: postgresql.cnpg.io/v1
        kind: Cluster
        spec:
          instances: 1
          imageName: ghcr.io/cloudnative-pg/postgresql:17 # the original's
          storage: {size: 20Gi}                           # at least the original's
          bootstrap: {recovery: {backup: {name: $(UPKEEP_BACKUP)}}}
    - name: check
      template:
        apiVersion: batch/v1
        kind: Job
        spec:
          backoffLimit: 2
          template:
            spec:
              restartPolicy: Never
              containers:
              - name: check
                image: postgres:17
                env:
                - name: URI
                  valueFrom: {secretKeyRef: {name: $(UPKEEP_DRILL)-db-app, key: uri}}
                command: [sh, -ec]
                args:
                - test "$(psql "$URI" -Atc 'select count(*) from pg_stat_user_tables')" -gt 0
