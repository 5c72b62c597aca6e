{{- /* These are there for disabled functions too, so that no policy is stored unchecked and acted on later. */}}
{{- include "upkeep.files" (dict "root" $ "glob" "admission/*") }}
