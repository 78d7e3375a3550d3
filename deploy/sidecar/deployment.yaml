apiVersion: v1
kind: ServiceAccount
metadata:
  name: autoscaler
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: autoscaler
  labels:
    kube-resolver-sidecar: "true"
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
