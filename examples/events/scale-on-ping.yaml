# When my PingSource fires, scale to 5. Upkeep reads the source's schedule and
# zone, so a lost ping loses nothing, and the source may send wherever it likes.
apiVersion: sources.knative.dev/v1
kind: PingSource
metadata: {name: weekly-report, namespace: shop}
spec:
  schedule: "0 9 * * MON"
  timezone: Europe/Berlin
  sink:
    ref: {apiVersion: eventing.knative.dev/v1, kind: Broker, name: default}
---
apiVersion: upkeep.dev/v1alpha1
kind: ScaleSchedule
metadata: {name: report-day, namespace: shop}
spec:
  targets:
  - {apiVersion: apps/v1, kind: Deployment, name: web}
  rules:
  - {name: up, pingSource: weekly-report, replicas: 5}
