apiVersion: apps/v1
kind: Deployment
metadata: {name: upkeep-spread, namespace: upkeep-system}
spec:
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/name: upkeep, app.kubernetes.io/component: spread}
  template:
    metadata:
      labels: {app.kubernetes.io/name: upkeep, app.kubernetes.io/component: spread}
    spec:
      serviceAccountName: upkeep-spread
      containers:
      - name: upkeep
        image: upkeep
        args: [serve]
        env:
        - {name: UPKEEP_FUNCTIONS, value: spread}
        ports: [{name: http, containerPort: 8080}, {name: metrics, containerPort: 9464}]
        readinessProbe:
          httpGet: {path: /health/readiness, port: http}
        livenessProbe:
          httpGet: {path: /health/liveness, port: http}
        resources:
          requests: {cpu: 50m, memory: 64Mi}
          limits: {memory: 512Mi}
        securityContext:
          runAsNonRoot: true
          runAsUser: 65532
          readOnlyRootFilesystem: true
          allowPrivilegeEscalation: false
          capabilities: {drop: [ALL]}
          seccompProfile: {type: RuntimeDefault}
---
apiVersion: v1
kind: Service
metadata: {name: upkeep-spread, namespace: upkeep-system}
spec:
  selector: {app.kubernetes.io/name: upkeep, app.kubernetes.io/component: spread}
  ports: [{name: http, port: 80, targetPort: http}]
