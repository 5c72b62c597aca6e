# role-*.yaml are generated from the markers in functions/.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- role-scale.yaml
- account-scale.yaml
- role-cleanup.yaml
- account-cleanup.yaml
- role-backup.yaml
- account-backup.yaml
- users.yaml
