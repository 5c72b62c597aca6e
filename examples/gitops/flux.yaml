# Upkeep's chart, installed by Flux from a Git repository that has a copy of this one.
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: upkeep, namespace: flux-system}
spec:
  url: https://git.example.com/platform/upkeep
  ref: {branch: main}
  interval: 1h
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: upkeep, namespace: flux-system}
spec:
  releaseName: upkeep
  targetNamespace: upkeep-system
  storageNamespace: upkeep-system
  install: {createNamespace: true}
  interval: 10m
  driftDetection: {mode: enabled}
  chart:
    spec:
      chart: charts/upkeep
      sourceRef: {kind: GitRepository, name: upkeep}
      reconcileStrategy: Revision
  values:
    image: {repository: registry.example.com/upkeep, tag: v1}
