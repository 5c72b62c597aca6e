# Up on working days, with more at lunch, and at nothing for the rest.
apiVersion: upkeep.dev/v1alpha1
kind: ScaleSchedule
metadata: {name: office-hours, namespace: shop}
spec:
  targets:
  - {apiVersion: apps/v1, kind: Deployment, name: web}
  timeZone: Europe/Berlin
  excludeDates: ["12-25", "01-01"]
  rules:
  - {name: morning, schedule: "0 8 * * MON-FRI", restore: true}
  - {name: lunch, schedule: "30 11 * * MON-FRI", minReplicas: 10}
  - {name: afternoon, schedule: "0 14 * * MON-FRI", restore: true}
  - {name: night, schedule: "0 20 * * *", replicas: 0}
