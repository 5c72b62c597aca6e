# PostgreSQL on two PVCs, data and wal, which are snapshotted one after the other.
# A hook stops the writes meanwhile; reads go on. A drill then starts a server on copies of both, and asks it a question.
apiVersion: upkeep.dev/v1alpha1
kind: BackupSchedule
metadata: {name: postgres, namespace: db}
spec:
  schedule: "0 2 * * *"
  claimSelector: {matchLabels: {app: postgres}}
  template: {apiVersion: snapshot.storage.k8s.io/v1, kind: VolumeSnapshot, spec: {}}
  retries: 2
  freshWithin: 26h
  retention: {keepDaily: 7}
  hooks:
    timeout: 2m # keep it below checkpoint_timeout, so that no checkpoint falls between the snapshots
    during:
      template:
        spec:
          restartPolicy: Never
          terminationGracePeriodSeconds: 1
          securityContext: {runAsUser: 999, runAsGroup: 999, fsGroup: 999}
          volumes: [{name: scratch, emptyDir: {}}]
          containers:
          - name: lock
            image: postgres:17
            envFrom: [{secretRef: {name: postgres}}] # PGHOST, PGUSER, PGPASSWORD, PGDATABASE. It locks that one database.
            volumeMounts: [{name: scratch, mountPath: /scratch}]
            workingDir: /scratch
            readinessProbe: {exec: {command: [test, -e, locked]}, periodSeconds: 1}
            command: [sh, -ec]
            args:
            - |
              psql --quiet --set ON_ERROR_STOP=1 <<'SQL'
              set client_connection_check_interval = '1s'; -- the lock ends with the pod
              begin;
              select 'lock table ' || string_agg(format('%I.%I', schemaname, tablename), ', ') || ' in share mode'
                from pg_tables where schemaname not in ('pg_catalog', 'information_schema') \gexec
              checkpoint;
              \! touch locked
              select pg_sleep(120);
              SQL
  drill:
    together: true
    steps:
    - name: copy
      template:
        apiVersion: v1
        kind: PersistentVolumeClaim
        spec:
          dataSource: {apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot, name: $(UPKEEP_BACKUP)}
          accessModes: [ReadWriteOnce]
          resources: {requests: {storage: $(UPKEEP_RESTORE_SIZE)}}
    - name: check
      template:
        apiVersion: batch/v1
        kind: Job
        spec:
          backoffLimit: 0
          template:
            spec:
              restartPolicy: Never
              securityContext: {runAsUser: 999, runAsGroup: 999}
              volumes:
              - {name: data, persistentVolumeClaim: {claimName: $(UPKEEP_DRILL)-copy-data}}
              - {name: wal, persistentVolumeClaim: {claimName: $(UPKEEP_DRILL)-copy-wal}}
              - {name: scratch, emptyDir: {}}
              containers:
              - name: check
                image: postgres:17
                env:
                - {name: PGDATA, value: /data/pgdata}
                - {name: WAL, value: /wal/pgwal}
                - {name: PGHOST, value: /scratch}
                - {name: PGUSER, value: shop}
                - {name: PGDATABASE, value: postgres}
                - {name: INVARIANT, value: "select count(*) > 0 and sum(balance) = 0 from accounts"} # put your own here
                volumeMounts: [{name: data, mountPath: /data}, {name: wal, mountPath: /wal}, {name: scratch, mountPath: /scratch}]
                command: [sh, -ec]
                args:
                - |
                  rm -f "$PGDATA/postmaster.pid"
                  ln -sfn "$WAL" "$PGDATA/pg_wal"
                  echo "local all all trust" > "$PGDATA/pg_hba.conf"
                  pg_ctl start --wait --options="-k $PGHOST -c listen_addresses= -c archive_mode=off"
                  trap 'pg_ctl stop --mode=immediate' EXIT
                  test "$(psql --no-align --tuples-only --command "$INVARIANT")" = t
