# A Knative Service has warm pods in office hours, and may scale to zero outside them. No new Revision is made.
# Needs scale.kinds: [knative], and Serving 1.21 or later.
apiVersion: upkeep.dev/v1alpha1
kind: ScaleSchedule
metadata: {name: checkout, namespace: shop}
spec:
  targets:
  - {apiVersion: serving.knative.dev/v1, kind: Service, name: checkout}
  timeZone: Europe/Berlin
  rules:
  - {name: office, schedule: "45 7 * * MON-FRI", minReplicas: 2, maxReplicas: 20}
  - {name: night, schedule: "0 19 * * *", replicas: 0}
