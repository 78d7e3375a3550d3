{{- if .Values.networkPolicy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "resolver.metadata" . | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "resolver.selector" . | nindent 6 }}
  # Egress stays open: the API server's address differs in every cluster.
  policyTypes: [Ingress]
  ingress:
    - ports:
        - port: {{ include "resolver.port" . }}
      from:
        {{- .Values.networkPolicy.from | default (list (dict "podSelector" dict)) | toYaml | nindent 8 }}
{{- end }}
