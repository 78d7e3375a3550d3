{{- if .Values.webhook.enabled }}
{{- if eq .Values.tls.source "none" }}
{{- fail "webhook.enabled needs TLS: the API server calls webhooks over nothing else" }}
{{- end }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: {{ include "resolver.globalName" . }}
  labels:
    {{- include "resolver.labels" . | nindent 4 }}
  {{- if eq .Values.tls.source "certManager" }}
  annotations:
    cert-manager.io/inject-ca-from: {{ .Release.Namespace }}/{{ include "resolver.name" . }}
  {{- end }}
webhooks:
  - name: {{ include "resolver.host" . }}
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Ignore
    timeoutSeconds: {{ .Values.webhook.timeoutSeconds }}
    clientConfig:
      service:
        name: {{ include "resolver.name" . }}
        namespace: {{ .Release.Namespace | quote }}
        path: /admit
      {{- if ne .Values.tls.source "certManager" }}
      {{- $ca := b64enc .Values.webhook.caBundle | default (get (include "resolver.tlsData" . | fromYaml) "ca.crt") }}
      caBundle: {{ required "set webhook.caBundle: no ca.crt could be read from tls.secretName" $ca }}
      {{- end }}
    rules:
      {{- range .Values.webhook.kinds }}
      - apiGroups: {{ toJson .apiGroups }}
        apiVersions: ["*"]
        resources: {{ toJson .resources }}
        operations: [CREATE, UPDATE]
      {{- end }}
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          {{- with .Values.namespaces }}
          operator: In
          values: {{ toJson . }}
          {{- else }}
          # Neither the control plane nor this service should ever wait for this service.
          operator: NotIn
          values: {{ list "kube-system" .Release.Namespace | toJson }}
          {{- end }}
    {{- if semverCompare ">=1.28-0" .Capabilities.KubeVersion.Version }}
    matchConditions:
      - name: has-owners
        expression: has(object.metadata.ownerReferences)
    {{- end }}
{{- end }}
