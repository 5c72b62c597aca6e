{{- if .Values.networkPolicy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: upkeep, namespace: {{ quote .Release.Namespace }}}
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: upkeep}
  policyTypes: [Ingress]
  ingress:
  - ports: [{port: 9464}]
    {{- with .Values.networkPolicy.metricsFrom }}
    from: {{ toJson . }}
    {{- end }}
  {{- if and .Values.networkPolicy.from (ne (include "upkeep.mode" .) "standalone") }}
  # No port is named, because Knative Serving reaches a pod through several of its sidecar's.
  - from: {{ toJson .Values.networkPolicy.from }}
  {{- end }}
{{- end }}
