{{- $groups := list }}
{{- if .Values.monitoring.alerts }}
{{- $groups = concat $groups (.Files.Get "files/alerts.yaml" | fromYaml).groups }}
{{- end }}
{{- if .Values.monitoring.recordingRule }}
{{- if and .Values.monitoring.serviceMonitor.enabled (not .Values.monitoring.serviceMonitor.podOwners) }}
{{- fail "monitoring.recordingRule needs monitoring.serviceMonitor.podOwners" }}
{{- end }}
{{- $groups = concat $groups (.Files.Get "files/recording-rules.yaml" | fromYaml).groups }}
{{- end }}

{{- if $groups }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "resolver.metadata" . | nindent 2 }}
    {{- with .Values.monitoring.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  groups:
    {{- toYaml $groups | nindent 4 }}
{{- end }}
