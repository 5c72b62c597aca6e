apiVersion: sources.knative.dev/v1
kind: ApiServerSource
metadata: {name: upkeep-members}
spec:
  mode: Reference
  serviceAccountName: upkeep-sources
  namespaceSelector: {}
  resources:
  - {apiVersion: upkeep.dev/v1alpha1, kind: MemberCluster}
  ceOverrides:
    extensions: {function: spread}
  sink:
    ref: {apiVersion: eventing.knative.dev/v1, kind: Broker, name: upkeep}
