{{- $scheme := include "resolver.scheme" . -}}
apiVersion: v1
kind: Service
metadata:
  {{- include "resolver.metadata" . | nindent 2 }}
spec:
  selector:
    {{- include "resolver.selector" . | nindent 4 }}
  ports:
    - name: {{ $scheme }}
      port: {{ eq $scheme "https" | ternary 443 80 }}
      targetPort: {{ $scheme }}
