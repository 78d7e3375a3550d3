{{- if eq .Values.tls.source "generated" }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ include "resolver.tlsSecret" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "resolver.labels" . | nindent 4 }}
type: kubernetes.io/tls
data:
  {{- include "resolver.tlsData" . | nindent 2 }}

{{- else if eq .Values.tls.source "certManager" }}
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "resolver.metadata" . | nindent 2 }}
spec:
  secretName: {{ include "resolver.tlsSecret" . }}
  dnsNames:
    - {{ include "resolver.host" . }}
    - {{ include "resolver.globalName" . }}
    - {{ include "resolver.name" . }}
  issuerRef:
    {{- $_ := required "tls.source=certManager needs tls.issuerRef.name" .Values.tls.issuerRef.name }}
    {{- toYaml .Values.tls.issuerRef | nindent 4 }}

{{- else if eq .Values.tls.source "secret" }}
{{- $_ := required "tls.source=secret needs tls.secretName" .Values.tls.secretName }}
{{- end }}
