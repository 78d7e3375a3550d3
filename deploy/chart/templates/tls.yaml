{{- if eq .Values.tls.source "generated" }}
apiVersion: v1
kind: Secret
metadata:
  {{- include "resolver.metadataWith" (list . (dict "name" (include "resolver.tlsSecret" .))) | nindent 2 }}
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
    {{- include "resolver.dnsNames" . | nindent 4 }}
  ipAddresses: [127.0.0.1]
  issuerRef:
    {{- $_ := required "tls.source=certManager needs tls.issuerRef.name" .Values.tls.issuerRef.name }}
    {{- toYaml .Values.tls.issuerRef | nindent 4 }}

{{- else if eq .Values.tls.source "secret" }}
{{- $_ := required "tls.source=secret needs tls.secretName" .Values.tls.secretName }}
{{- end }}
