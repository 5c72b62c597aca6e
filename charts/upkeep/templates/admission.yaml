{{- /* These are there even if their function is disabled, so that no tenant's policy is stored unchecked. */}}
{{- include "upkeep.files" (dict "root" $ "glob" "admission/*") }}
