{{- if .Values.authorizeMetrics }}
{{- $name := print (include "resolver.globalName" .) ":metrics-reader" }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- include "resolver.clusterMetadata" (list . $name) | nindent 2 }}
rules:
  - nonResourceURLs: [/metrics]
    verbs: [get]

{{- with .Values.monitoring.scrapers }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  {{- include "resolver.clusterMetadata" (list $ $name) | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ $name }}
subjects:
  {{- range . }}
  - kind: ServiceAccount
    name: {{ quote .name }}
    namespace: {{ quote .namespace }}
  {{- end }}
{{- end }}

{{- else if .Values.monitoring.scrapers }}
{{- fail "monitoring.scrapers needs authorizeMetrics: without it, any valid token may read /metrics" }}
{{- end }}
