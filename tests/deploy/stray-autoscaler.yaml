apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: stray
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: renamed}
  maxReplicas: 2
