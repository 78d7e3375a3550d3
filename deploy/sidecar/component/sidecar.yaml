apiVersion: apps/v1
kind: Deployment
metadata:
  name: any-target-of-the-patch
spec:
  template:
    spec:
      initContainers:
        - name: kube-resolver
          image: kube-resolver
          # A native sidecar: it starts before the program and stops after it.
          restartPolicy: Always
          # Only this pod can reach loopback, so there is no need for tokens or TLS.
          args: [serve, "--listen=127.0.0.1:8080", "--namespace=$(POD_NAMESPACE)", --pod-state]
          env:
            - name: POD_NAMESPACE
              valueFrom:
                fieldRef:
                  fieldPath: metadata.namespace
          # The kubelet's httpGet cannot reach loopback either, hence exec probes.
          # The program starts once this one passes, so its first question gets an answer.
          startupProbe:
            exec:
              command: [kube-resolver, probe, "--listen=127.0.0.1:8080", /readyz]
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 150
          livenessProbe:
            exec:
              command: [kube-resolver, probe, "--listen=127.0.0.1:8080", /livez]
            periodSeconds: 20
            timeoutSeconds: 5
          resources:
            requests:
              cpu: 50m
              memory: 128Mi
            limits:
              memory: 256Mi
          securityContext:
            runAsNonRoot: true
            seccompProfile:
              type: RuntimeDefault
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
