# What kube-state-metrics reads: the policies, and the CRDs from which it learns their resource names.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: upkeep-monitoring}
rules:
- {apiGroups: [upkeep.dev], resources: ["*"], verbs: [list, watch]}
- {apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [list, watch]}
