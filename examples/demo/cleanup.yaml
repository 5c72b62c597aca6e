apiVersion: batch/v1
kind: Job
metadata: {name: report}
spec:
  template:
    spec:
      restartPolicy: Never
      containers: [{name: report, image: busybox, command: ["true"]}]
---
apiVersion: upkeep.dev/v1alpha1
kind: CleanupPolicy
metadata: {name: short-ttl}
spec:
  namePattern: "report*"
  succeeded: {ttl: 3s}
