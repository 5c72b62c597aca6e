# The same for Kubernetes 1.34 and 1.35, where the feature gate MutatingAdmissionPolicy and this API must be turned on.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
components:
- ../v1
patches:
- target: {kind: MutatingAdmissionPolicy|MutatingAdmissionPolicyBinding, name: upkeep-gitops}
  patch: '[{"op": "replace", "path": "/apiVersion", "value": "admissionregistration.k8s.io/v1beta1"}]'
