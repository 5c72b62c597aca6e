apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: upkeep-monitoring}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: upkeep-monitoring}
# The kustomization and the chart each fill in the stack's release and namespace.
subjects: [{kind: ServiceAccount, name: RELEASE-kube-state-metrics, namespace: NAMESPACE}]
