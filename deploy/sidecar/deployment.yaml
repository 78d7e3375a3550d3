apiVersion: apps/v1
kind: Deployment
metadata:
  name: autoscaler
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: autoscaler
  template:
    metadata:
      labels:
        app.kubernetes.io/name: autoscaler
    spec:
      serviceAccountName: autoscaler
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile:
          type: RuntimeDefault
      initContainers:
        - name: kube-resolver
          image: kube-resolver
          # A native sidecar: it starts before the autoscaler and stops after it.
          restartPolicy: Always
          # Only this pod can reach loopback, so there is no need for tokens or TLS.
          args: [serve, "--listen=127.0.0.1:8080", "--namespace=$(POD_NAMESPACE)"]
          env:
            - name: POD_NAMESPACE
              valueFrom:
                fieldRef:
                  fieldPath: metadata.namespace
          # The kubelet's httpGet cannot reach loopback either, hence exec probes.
          # The autoscaler starts once this one passes, so its first question gets an answer.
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
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
      containers:
        # A stand-in for your own program.
        - name: autoscaler
          image: autoscaler
          env:
            - name: RESOLVER_URL
              value: http://127.0.0.1:8080
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
