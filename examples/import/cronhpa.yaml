# Input for: upkeep import -f examples/import --time-zone Asia/Shanghai
apiVersion: autoscaling.alibabacloud.com/v1beta1
kind: CronHorizontalPodAutoscaler
metadata: {name: web, namespace: shop}
spec:
  scaleTargetRef: {apiVersion: apps/v1beta2, kind: Deployment, name: web}
  excludeDates: ["* * * 15 11"]
  jobs:
  - {name: up, schedule: "0 0 8 * * MON-FRI", targetSize: 10}
  - {name: down, schedule: "0 30 20 * *", targetSize: 2}
