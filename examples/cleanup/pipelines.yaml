# Finished and evicted pods, and pipeline runs. Needs the chart's cleanup.kinds={pods,tekton,argo-workflows}.
apiVersion: upkeep.dev/v1alpha1
kind: ClusterCleanupPolicy
metadata: {name: pipelines}
spec:
  namespaceSelector: {}
  resources:
  - {apiVersion: v1, kind: Pod, succeeded: {ttl: 1h}, failed: {ttl: 1d}}
  - {apiVersion: tekton.dev/v1, kind: PipelineRun, succeeded: {ttl: 1d, keepLast: 1}, failed: {ttl: 7d, keepLast: 3}}
  - {apiVersion: argoproj.io/v1alpha1, kind: Workflow, succeeded: {ttl: 1d}, failed: {ttl: 7d}}
