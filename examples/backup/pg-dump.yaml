# pg_dump to a volume. Pruning removes only the Jobs, so the script expires its own files,
# and only after a dump has succeeded.
apiVersion: upkeep.dev/v1alpha1
kind: BackupSchedule
metadata: {name: pg-dump, namespace: db}
spec:
  schedule: "0 2 * * *"
  timeZone: Europe/Berlin
  timeout: 2h
  retries: 2
  freshWithin: 26h
  retention: {keepLast: 7}
  template:
    apiVersion: batch/v1
    kind: Job
    spec:
      backoffLimit: 0
      template:
        spec:
          restartPolicy: Never
          volumes: [{name: dumps, persistentVolumeClaim: {claimName: dumps}}]
          containers:
          - name: dump
            image: postgres:17
            envFrom: [{secretRef: {name: pg-dump}}] # PGHOST, PGUSER, PGPASSWORD, PGDATABASE
            volumeMounts: [{name: dumps, mountPath: /dumps}]
            command: [sh, -ec]
            args:
            - |
              pg_dump --format=custom --file=/dumps/partial
              mv /dumps/partial "/dumps/$(date -u +%Y%m%dT%H%M%S).dump"
              ls -r /dumps/*.dump | tail -n +8 | xargs -r rm
