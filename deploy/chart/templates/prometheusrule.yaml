{{- $groups := list }}
{{- if .Values.monitoring.alerts }}
{{- $groups = concat $groups (.Files.Get "files/alerts.yaml" | fromYaml).groups }}
{{- end }}
{{- if or .Values.monitoring.workloadRule .Values.monitoring.recordingRule }}
{{- if and .Values.monitoring.serviceMonitor.enabled (not .Values.monitoring.serviceMonitor.podOwners) }}
{{- fail "monitoring.workloadRule and monitoring.recordingRule need monitoring.serviceMonitor.podOwners" }}
{{- end }}
{{- range (.Files.Get "files/recording-rules.yaml" | fromYaml).groups }}
{{- if or $.Values.monitoring.recordingRule (eq .name "kube-resolver.workloads") }}
{{- $groups = append $groups . }}
{{- end }}
{{- end }}
{{- end }}

{{- if $groups }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "resolver.metadataWith" (list . (dict "labels" .Values.monitoring.labels)) | nindent 2 }}
spec:
  groups:
    {{- toYaml $groups | nindent 4 }}
{{- end }}
