apiVersion: kube-green.com/v1alpha1
kind: SleepInfo
metadata: {name: nights, namespace: dev-a}
spec:
  weekdays: "1-5"
  sleepAt: "20:00"
  wakeUpAt: "08:00"
  timeZone: Europe/Rome
  excludeRef:
  - {apiVersion: apps/v1, kind: Deployment, name: gateway}
---
apiVersion: v1
kind: Namespace
metadata:
  name: dev-b
  annotations:
    downscaler/uptime: Mon-Fri 07:30-20:00 Europe/Berlin, Sat-Sat 09:00-13:00 Europe/Berlin
