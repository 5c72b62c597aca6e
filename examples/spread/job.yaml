# Three quarters of the work go to eu, and the rest to the other members.
apiVersion: batch/v1
kind: Job
metadata:
  name: render
  annotations:
    upkeep.dev/job-preferences: '{"clusters": {"eu": {"weight": 3}, "*": {"weight": 1}}}'
spec:
  managedBy: upkeep.dev/spread
  parallelism: 8
  completions: 16
  template:
    spec:
      restartPolicy: Never
      containers: [{name: render, image: busybox, command: ["true"]}]
