{{- define "resolver.endpoint" -}}
{{- $monitor := .Values.monitoring.serviceMonitor -}}
port: {{ include "resolver.scheme" . }}
scheme: {{ include "resolver.scheme" . }}
interval: {{ $monitor.interval }}
{{- if ne .Values.tls.source "none" }}
tlsConfig:
  serverName: {{ include "resolver.host" . }}
  ca:
    secret: {name: {{ include "resolver.tlsSecret" . }}, key: ca.crt}
{{- end }}
{{- if and (eq .Values.auth "kubernetes") $monitor.tokenSecret }}
authorization:
  credentials: {{ toJson $monitor.tokenSecret }}
{{- else if eq .Values.auth "kubernetes" }}
bearerTokenFile: /var/run/secrets/kubernetes.io/serviceaccount/token
{{- end }}
{{- end }}

{{- if .Values.monitoring.serviceMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "resolver.metadata" . | nindent 2 }}
    {{- with .Values.monitoring.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  # The alerts and the dashboard look for job="kube-resolver", whatever the release is called.
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      {{- include "resolver.selector" . | nindent 6 }}
  endpoints:
    - path: /metrics
      {{- include "resolver.endpoint" . | nindent 6 }}
    {{- if .Values.monitoring.serviceMonitor.podOwners }}
    {{- /* Scraped one namespace at a time, it needs no cluster-wide right. */}}
    {{- range .Values.namespaces | default (list "") }}
    - path: /metrics/pods
      {{- with . }}
      params:
        namespace: [{{ quote . }}]
      {{- end }}
      {{- include "resolver.endpoint" $ | nindent 6 }}
      # Keep each series' own namespace and pod, not the scraped replica's.
      honorLabels: true
      # A job for each endpoint, or they would all write the same `up` series.
      relabelings:
        - targetLabel: job
          replacement: kube-resolver-pods{{ with . }}-{{ . }}{{ end }}
    {{- end }}
    {{- end }}
{{- end }}
