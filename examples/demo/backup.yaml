apiVersion: upkeep.dev/v1alpha1
kind: BackupSchedule
metadata: {name: dump}
spec:
  schedule: "@every 12s"
  template:
    apiVersion: batch/v1
    kind: Job
    spec:
      template:
        spec:
          restartPolicy: Never
          containers: [{name: dump, image: busybox, command: ["true"]}]
