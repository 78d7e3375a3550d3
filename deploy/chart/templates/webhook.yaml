{{- if .Values.webhook.enabled }}
{{- if eq .Values.tls.source "none" }}
{{- fail "webhook.enabled needs TLS: the API server calls webhooks over nothing else" }}
{{- end }}
{{- $annotations := dict }}
{{- if eq .Values.tls.source "certManager" }}
{{- $_ := set $annotations "cert-manager.io/inject-ca-from" (printf "%s/%s" .Release.Namespace (include "resolver.name" .)) }}
{{- end }}
{{- $autoscalers := include "resolver.autoscalerKinds" . | fromYamlArray }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  {{- include "resolver.metadataWith" (list . (dict "name" (include "resolver.globalName" .) "namespace" "" "annotations" $annotations)) | nindent 2 }}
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
        port: {{ include "resolver.servicePort" . }}
        path: /admit
      {{- if ne .Values.tls.source "certManager" }}
      {{- $ca := b64enc .Values.webhook.caBundle | default (get (include "resolver.tlsData" . | fromYaml) "ca.crt") }}
      caBundle: {{ required "set webhook.caBundle: no ca.crt could be read from tls.secretName" $ca }}
      {{- end }}
    rules:
      {{- range concat .Values.webhook.kinds $autoscalers }}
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
      - name: has-references
        expression: >-
          has(object.metadata.ownerReferences)
          {{- range $autoscalers }}
          || request.resource.resource in {{ toJson .resources }}
          {{- end }}
    {{- end }}
{{- end }}
