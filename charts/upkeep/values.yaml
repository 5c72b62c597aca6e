# knative, eventing or standalone. auto takes the first that the cluster serves.
mode: auto

# apiserver runs one ApiServerSource, which is a standing pod. With none, edits are seen at the next heartbeat.
# This and the heartbeat are for the two Knative modes.
sources: apiserver
heartbeat: "*/10 * * * *"

functions:
  scale: {enabled: true}
  cleanup: {enabled: true}
  backup: {enabled: true}
  spread: {enabled: false}

# Rights to further kinds, each a built-in name or like {group: example.com, resource: caches}.
# scale also takes a sleepPath beside the resource.
scale:
  kinds: [] # built in: cloudnative-pg, daemonsets, keda, knative
cleanup:
  kinds: [] # built in: argo-workflows, configmaps, namespaces, persistentvolumeclaims, pods, secrets, serviceaccounts, tekton
backup:
  kinds: []

gitops:
  # Writes by these leave a resized object's size in place, on a cluster that has MutatingAdmissionPolicies.
  fieldManagers: [kustomize-controller, helm-controller, argocd-controller]

image:
  repository: upkeep
  tag: ""
  digest: ""
  pullPolicy: ""
  pullSecrets: []

resources:
  requests: {cpu: 50m, memory: 64Mi}
  limits: {memory: 512Mi}

# Knative Serving refuses these three unless its feature flags for them are on.
nodeSelector: {}
tolerations: []
affinity: {}

# Further variables for every function, such as {name: UPKEEP_ALARM_LEAD, value: 30s}.
env: []

# The URL to which outcome events go, such as a Broker's.
sink: ""

chat:
  # A Secret in the release's namespace that holds the URL of a Slack-compatible webhook.
  # Its further keys are channels, which annotation upkeep.dev/chat on a Namespace names.
  secretName: ""
  secretKey: url

networkPolicy:
  enabled: false
  # Who may send events. The standalone mode takes none.
  from:
  - namespaceSelector:
      matchExpressions:
      - {key: kubernetes.io/metadata.name, operator: In, values: [knative-eventing, knative-serving]}
  # Who may read the metrics. Empty means anyone.
  metricsFrom: []

# Alerts, a PodMonitor, a dashboard, and the settings for kube-state-metrics. Needs the Prometheus Operator.
monitoring:
  enabled: false
  namespace: monitoring
  labels: {release: kube-prometheus-stack}
  stateMetricsAccount: kube-prometheus-stack-kube-state-metrics
