# A VolumeSnapshot of each matching claim, every hour. Each Sunday, a drill restores the newest of each and reads it.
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
  drill:
    schedule: "0 6 * * SUN"
    steps:
    - name: data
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
              volumes: [{name: data, persistentVolumeClaim: {claimName: $(UPKEEP_DRILL)-data}}]
              containers:
              - name: check
                image: busybox
                volumeMounts: [{name: data, mountPath: /data}]
                command: [sh, -ec]
                args:
                - |
                  find /data -name PG_VERSION | grep -q .
                  find /data -type f -exec cat {} + >/dev/null
