{{- $scheme := include "resolver.scheme" . -}}
apiVersion: v1
kind: Service
metadata:
  {{- include "resolver.metadataWith" (list . (dict "annotations" (.Values.service).annotations)) | nindent 2 }}
spec:
  selector:
    {{- include "resolver.selector" . | nindent 4 }}
  ports:
    - name: {{ $scheme }}
      port: {{ include "resolver.servicePort" . }}
      targetPort: {{ $scheme }}
