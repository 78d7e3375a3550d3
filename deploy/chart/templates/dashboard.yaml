{{- if .Values.monitoring.dashboard }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "resolver.metadataWith" (list . (dict "labels" (dict "grafana_dashboard" "1"))) | nindent 2 }}
data:
  kube-resolver.json: |
    {{- .Files.Get "files/dashboard.json" | nindent 4 }}
{{- end }}
