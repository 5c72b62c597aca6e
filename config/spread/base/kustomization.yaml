# What spread has in every install. role.yaml is generated from the markers in functions/spread.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- role.yaml
- account.yaml
- admission.yaml
configurations:
- kustomizeconfig.yaml
