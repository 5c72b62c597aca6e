# Everything in the namespaces labelled env=dev sleeps at night and at weekends.
apiVersion: upkeep.dev/v1alpha1
kind: ClusterScaleSchedule
metadata: {name: development}
spec:
  namespaceSelector: {matchLabels: {env: dev}}
  targets:
  - {apiVersion: apps/v1, kind: Deployment, selector: {}}
  - {apiVersion: apps/v1, kind: StatefulSet, selector: {}}
  - {apiVersion: batch/v1, kind: CronJob, selector: {}}
  timeZone: America/New_York
  rules:
  - {name: morning, schedule: "0 7 * * MON-FRI", restore: true}
  - {name: night, schedule: "0 19 * * *", replicas: 0}
