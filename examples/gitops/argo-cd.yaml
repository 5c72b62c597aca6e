# Upkeep's chart, installed by Argo CD from a Git repository that has a copy of this one.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: upkeep, namespace: argocd}
spec:
  project: default
  source:
    repoURL: https://git.example.com/platform/upkeep
    targetRevision: main
    path: charts/upkeep
    helm:
      valuesObject:
        image: {repository: registry.example.com/upkeep, tag: v1}
  destination: {server: "https://kubernetes.default.svc", namespace: upkeep-system}
  syncPolicy:
    automated: {prune: true, selfHeal: true}
    syncOptions: [CreateNamespace=true]
