# A day that lasts 16 seconds: @every counts from the policy's creation, and of
# two equal slots the later rule wins.
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 3
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: web, image: nginx}]
---
apiVersion: upkeep.dev/v1alpha1
kind: ScaleSchedule
metadata: {name: short-day}
spec:
  targets:
  - {apiVersion: apps/v1, kind: Deployment, name: web}
  rules:
  - {name: night, schedule: "@every 8s", replicas: 0}
  - {name: morning, schedule: "@every 16s", restore: true}
