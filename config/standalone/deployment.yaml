apiVersion: apps/v1
kind: Deployment
metadata: {name: upkeep, namespace: upkeep-system}
spec:
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/name: upkeep, app.kubernetes.io/component: standalone}
  template:
    metadata:
      labels: {app.kubernetes.io/name: upkeep, app.kubernetes.io/component: standalone}
    spec:
      serviceAccountName: upkeep
      containers:
      - name: upkeep
        image: upkeep
        args: [run]
        env:
        - {name: UPKEEP_FUNCTIONS, value: "scale,cleanup,backup"}
        - {name: LISTEN_ADDRESS, value: ":8080"}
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
