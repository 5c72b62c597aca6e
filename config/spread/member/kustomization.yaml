# To apply in each member cluster: the account whose token goes into its kubeconfig.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- account.yaml
