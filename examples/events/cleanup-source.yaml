# Tells cleanup of finished pipeline runs at once, rather than at the next heartbeat. It costs one standing pod.
apiVersion: sources.knative.dev/v1
kind: ApiServerSource
metadata:
  name: pipeline-runs
  namespace: upkeep-system
  annotations: {features.knative.dev/apiserversource-skip-permissions-check: "true"}
spec:
  mode: Reference
  serviceAccountName: upkeep-sources
  namespaceSelector: {}
  resources:
  - {apiVersion: tekton.dev/v1, kind: PipelineRun}
  # cleanup has a Trigger for whatever is addressed to it.
  ceOverrides:
    extensions: {function: cleanup}
  sink:
    ref: {apiVersion: eventing.knative.dev/v1, kind: Broker, name: upkeep}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: watch-pipeline-runs}
rules:
- {apiGroups: [tekton.dev], resources: [pipelineruns], verbs: [get, list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: watch-pipeline-runs}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: watch-pipeline-runs}
subjects: [{kind: ServiceAccount, name: upkeep-sources, namespace: upkeep-system}]
