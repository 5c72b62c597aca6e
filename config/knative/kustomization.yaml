# A Knative Service for each function, at zero pods between chores.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- ../base
- ../../triggers
- scale.yaml
- cleanup.yaml
- backup.yaml
