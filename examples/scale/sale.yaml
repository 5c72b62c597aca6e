# For four days this outranks the office hours of the same Deployment.
apiVersion: upkeep.dev/v1alpha1
kind: ScaleSchedule
metadata: {name: sale, namespace: shop}
spec:
  targets:
  - {apiVersion: apps/v1, kind: Deployment, name: web}
  timeZone: Europe/Berlin
  rules:
  - {name: sale, schedule: "@date 2027-11-26 06:00:00", holdFor: 4d, atLeast: 40}
