apiVersion: v1
kind: ConfigMap
metadata: {name: kube-janitor, namespace: tools}
data:
  rules.yaml: |
    rules:
    - id: pinned
      resources: [namespaces]
      jmespath: "metadata.labels.pinned == 'true'"
      ttl: forever
    - id: previews
      resources: [namespaces]
      jmespath: "starts_with(metadata.name, 'pr-')"
      ttl: 3d
