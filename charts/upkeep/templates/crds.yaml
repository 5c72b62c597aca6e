{{- /* Helm never upgrades what is in crds/, so these are templates. Deleting one would delete its policies. */}}
{{- $keep := dict "metadata" (dict "annotations" (dict "helm.sh/resource-policy" "keep")) }}
{{- include "upkeep.files" (dict "root" $ "glob" "crd/*" "patch" $keep) }}
