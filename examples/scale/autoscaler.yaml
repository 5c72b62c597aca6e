# Upkeep keeps the HorizontalPodAutoscaler, and raises its minimum before the morning's load.
apiVersion: upkeep.dev/v1alpha1
kind: ScaleSchedule
metadata: {name: api, namespace: shop}
spec:
  targets:
  - {apiVersion: apps/v1, kind: Deployment, name: api}
  autoscaler:
    minReplicas: 2
    maxReplicas: 30
    metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 70}}}]
  rules:
  - {name: rush, schedule: "45 7 * * *", minReplicas: 12}
  - {name: calm, schedule: "0 10 * * *", restore: true}
