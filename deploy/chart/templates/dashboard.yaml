{{- if .Values.monitoring.dashboard }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "resolver.metadata" . | nindent 2 }}
    grafana_dashboard: "1"
data:
  kube-resolver.json: |
    {{- .Files.Get "files/dashboard.json" | nindent 4 }}
{{- end }}
