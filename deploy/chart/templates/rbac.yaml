{{- $name := include "resolver.globalName" . -}}
{{- $clusterRoles := dict -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "resolver.metadata" . | nindent 2 }}

{{- range .Values.namespaces }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $name }}
  namespace: {{ quote . }}
  labels:
    {{- include "resolver.labels" $ | nindent 4 }}
rules:
  {{- include "resolver.rules" $ | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ $name }}
  namespace: {{ quote . }}
  labels:
    {{- include "resolver.labels" $ | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: {{ $name }}
{{ include "resolver.subjects" $ }}

{{- else }}
{{- $_ := set $clusterRoles $name $name }}
{{- $_ := set $clusterRoles (print $name ":aggregated") (print $name ":aggregated") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}
  labels:
    {{- include "resolver.labels" . | nindent 4 }}
rules:
  {{- include "resolver.rules" . | nindent 2 }}
---
# Lets an operator's own chart grant its kinds, with a ClusterRole that has this label.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}:aggregated
  labels:
    {{- include "resolver.labels" . | nindent 4 }}
aggregationRule:
  clusterRoleSelectors:
    - matchLabels:
        aggregate-to-kube-resolver: "true"
{{- end }}

{{- if eq .Values.auth "kubernetes" }}
{{- /* The built-in role that may create TokenReviews and SubjectAccessReviews, and nothing else. */}}
{{- $_ := set $clusterRoles (print $name ":auth-delegator") "system:auth-delegator" }}
{{- end }}

{{- range $binding, $role := $clusterRoles }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $binding }}
  labels:
    {{- include "resolver.labels" $ | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ $role }}
{{ include "resolver.subjects" $ }}
{{- end }}
