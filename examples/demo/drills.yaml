# A backup that its drill can read.
apiVersion: upkeep.dev/v1alpha1
kind: BackupSchedule
metadata: {name: sound, namespace: drills}
spec:
  schedule: "@every 12s"
  template:
    apiVersion: batch/v1
    kind: Job
    spec:
      template:
        spec:
          restartPolicy: Never
          volumes: [{name: dumps, persistentVolumeClaim: {claimName: dumps}}]
          containers:
          - name: dump
            image: busybox
            env:
            - name: BACKUP
              valueFrom: {fieldRef: {fieldPath: "metadata.labels['batch.kubernetes.io/job-name']"}}
            volumeMounts: [{name: dumps, mountPath: /dumps}]
            workingDir: /dumps
            command: [sh, -ec, 'seq 10000 | gzip >"$BACKUP.gz"']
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
              volumes: [{name: dumps, persistentVolumeClaim: {claimName: dumps}}]
              containers:
              - name: check
                image: busybox
                volumeMounts: [{name: dumps, mountPath: /dumps}]
                workingDir: /dumps
                command: [gzip, -t, $(UPKEEP_BACKUP).gz]
---
# A backup whose Job succeeds, though its file is cut short. Only the drill finds out.
apiVersion: upkeep.dev/v1alpha1
kind: BackupSchedule
metadata: {name: cut, namespace: drills}
spec:
  schedule: "@every 12s"
  template:
    apiVersion: batch/v1
    kind: Job
    spec:
      template:
        spec:
          restartPolicy: Never
          volumes: [{name: dumps, persistentVolumeClaim: {claimName: dumps}}]
          containers:
          - name: dump
            image: busybox
            env:
            - name: BACKUP
              valueFrom: {fieldRef: {fieldPath: "metadata.labels['batch.kubernetes.io/job-name']"}}
            volumeMounts: [{name: dumps, mountPath: /dumps}]
            workingDir: /dumps
            command: [sh, -ec, 'seq 10000 | gzip | head -c 1000 >"$BACKUP.gz"']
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
              volumes: [{name: dumps, persistentVolumeClaim: {claimName: dumps}}]
              containers:
              - name: check
                image: busybox
                volumeMounts: [{name: dumps, mountPath: /dumps}]
                workingDir: /dumps
                command: [gzip, -t, $(UPKEEP_BACKUP).gz]
