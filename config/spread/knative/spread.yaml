apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  name: upkeep-spread
  namespace: upkeep-system
  labels: {networking.knative.dev/visibility: cluster-local}
spec:
  template:
    metadata:
      labels: {app.kubernetes.io/name: upkeep, app.kubernetes.io/component: spread}
      annotations:
        autoscaling.knative.dev/min-scale: "0"
        autoscaling.knative.dev/max-scale: "1"
        # The shortest that Knative allows. With its default of 60s, a pod would stay a minute longer after each chore.
        autoscaling.knative.dev/window: 6s
    spec:
      timeoutSeconds: 30
      serviceAccountName: upkeep-spread
      containers:
      - name: upkeep
        image: upkeep
        args: [serve]
        env:
        - {name: UPKEEP_FUNCTIONS, value: spread}
        ports: [{containerPort: 8080}]
        readinessProbe:
          httpGet: {path: /health/readiness}
        livenessProbe:
          httpGet: {path: /health/liveness}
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
