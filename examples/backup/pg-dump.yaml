# pg_dump to a volume, with a drill that restores each dump into a scratch server and counts its rows.
# Pruning removes only the Jobs, so the script expires its own files. It spares those that a drill has proven.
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
  needsAwake: [{apiVersion: apps/v1, kind: StatefulSet, name: postgres}]
  template:
    apiVersion: batch/v1
    kind: Job
    spec:
      backoffLimit: 0
      template:
        spec:
          restartPolicy: Never
          securityContext: {runAsUser: 999, runAsGroup: 999, fsGroup: 999}
          volumes: [{name: dumps, persistentVolumeClaim: {claimName: dumps}}]
          containers:
          - name: dump
            image: postgres:17
            envFrom: [{secretRef: {name: pg-dump}}] # PGHOST, PGUSER, PGPASSWORD, PGDATABASE
            env:
            - name: BACKUP
              valueFrom: {fieldRef: {fieldPath: "metadata.labels['batch.kubernetes.io/job-name']"}}
            volumeMounts: [{name: dumps, mountPath: /dumps}]
            workingDir: /dumps
            command: [sh, -ec]
            args:
            - |
              pg_dump --format=custom --file=partial
              mv partial "$BACKUP.dump"
              for old in $(ls -t -- *.dump | tail -n +8); do
                [ -e "$old.proven" ] || rm -- "$old"
              done
  drill:
    steps:
    - name: check
      template:
        apiVersion: batch/v1
        kind: Job
        spec:
          backoffLimit: 0
          template:
            spec:
              restartPolicy: Never
              securityContext: {runAsUser: 999, runAsGroup: 999, fsGroup: 999}
              volumes:
              - {name: dumps, persistentVolumeClaim: {claimName: dumps}}
              - {name: scratch, emptyDir: {}}
              containers:
              - name: check
                image: postgres:17
                env: # It gets no password for the original.
                - {name: DUMP, value: $(UPKEEP_BACKUP).dump}
                - {name: PGDATA, value: /scratch/data}
                - {name: PGHOST, value: /scratch}
                - {name: PGUSER, value: postgres}
                - {name: PGDATABASE, value: postgres}
                volumeMounts: [{name: dumps, mountPath: /dumps}, {name: scratch, mountPath: /scratch}]
                workingDir: /dumps
                command: [sh, -ec]
                args:
                - |
                  initdb --username=postgres --auth=trust --encoding=UTF8 --no-sync >/dev/null
                  pg_ctl start --silent --log="$PGDATA/log" --options="-c listen_addresses= -k $PGHOST -c fsync=off"
                  trap 'pg_ctl stop --silent --mode=immediate' EXIT
                  pg_restore --exit-on-error --no-owner --no-privileges --dbname=postgres "$DUMP"

                  # Put a check of your own here, such as that yesterday's orders are there.
                  psql -Atc "select format('select count(*) from %I.%I;', schemaname, relname) from pg_stat_user_tables" >"$PGDATA/count.sql"
                  rows=0
                  for count in $(psql -Atf "$PGDATA/count.sql"); do rows=$((rows + count)); done
                  echo "restored $rows rows from $DUMP"
                  [ "$rows" -gt 0 ]

                  # The last two marks stay, since this Job could still be cut off before Upkeep sees it pass.
                  touch "$DUMP.proven"
                  ls -t -- *.proven | tail -n +3 | xargs -r rm --
