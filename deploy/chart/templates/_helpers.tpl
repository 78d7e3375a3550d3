{{- define "resolver.name" -}}
{{- $name := contains .Chart.Name .Release.Name | ternary .Release.Name (printf "%s-%s" .Release.Name .Chart.Name) -}}
{{- $name | trunc 63 | trimSuffix "-" -}}
{{- end }}

{{/* For objects outside the release's namespace, where two releases of one name would collide. */}}
{{- define "resolver.globalName" -}}
{{ include "resolver.name" . }}.{{ .Release.Namespace }}
{{- end }}

{{- define "resolver.host" -}}
{{ include "resolver.globalName" . }}.svc
{{- end }}

{{- define "resolver.selector" -}}
app.kubernetes.io/name: {{ .Chart.Name }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "resolver.labels" -}}
{{ include "resolver.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "resolver.metadata" -}}
name: {{ include "resolver.name" . }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "resolver.labels" . | nindent 2 }}
{{- end }}

{{- define "resolver.scheme" -}}
{{ eq .Values.tls.source "none" | ternary "http" "https" }}
{{- end }}

{{- define "resolver.tlsSecret" -}}
{{ eq .Values.tls.source "secret" | ternary .Values.tls.secretName (printf "%s-tls" (include "resolver.name" .)) }}
{{- end }}

{{/*
The data of the TLS Secret. A generated certificate is kept across upgrades, and made only once in
a rendering, so that the Secret and the webhook agree on it.
*/}}
{{- define "resolver.tlsData" -}}
{{- if not (hasKey .Release "tlsData") -}}
  {{- $data := (lookup "v1" "Secret" .Release.Namespace (include "resolver.tlsSecret" .)).data -}}
  {{- if and (not $data) (eq .Values.tls.source "generated") -}}
    {{- $ca := genCA "kube-resolver-ca" 3650 -}}
    {{- /* The loopback names are for kubectl port-forward. */ -}}
    {{- $names := list (include "resolver.host" .) (include "resolver.globalName" .) (include "resolver.name" .) "localhost" -}}
    {{- $cert := genSignedCert "kube-resolver" (list "127.0.0.1") $names 3650 $ca -}}
    {{- $data = dict "ca.crt" (b64enc $ca.Cert) "tls.crt" (b64enc $cert.Cert) "tls.key" (b64enc $cert.Key) -}}
  {{- end -}}
  {{- $_ := set .Release "tlsData" ($data | default dict) -}}
{{- end -}}
{{- toYaml .Release.tlsData -}}
{{- end }}

{{/* RBAC has no metadata-only right, so kinds are named: a wildcard would hand over every Secret. */}}
{{- define "resolver.rules" -}}
- apiGroups: [""]
  resources: [pods, replicationcontrollers]
  verbs: [get, list, watch]
- apiGroups: [apps]
  resources: [daemonsets, deployments, replicasets, statefulsets]
  verbs: [get, list, watch]
- apiGroups: [batch]
  resources: [cronjobs, jobs]
  verbs: [get, list, watch]
- apiGroups: ["*"]
  resources: ["*/scale"]
  verbs: [get]
{{- $operators := .Values.rbac.operators | ternary (.Files.Get "files/operator-kinds.yaml" | fromYamlArray) list }}
{{- range concat $operators .Values.rbac.extraKinds }}
- apiGroups: {{ toJson .apiGroups }}
  resources: {{ toJson .resources }}
  verbs: [get, list, watch]
{{- end }}
{{- end }}

{{- define "resolver.subjects" -}}
subjects:
  - kind: ServiceAccount
    name: {{ include "resolver.name" . }}
    namespace: {{ .Release.Namespace | quote }}
{{- end }}
