image:
  # There is no published image: build deploy/Dockerfile and name your copy here.
  repository: kube-resolver
  # The chart's appVersion when empty.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# Each replica holds the whole graph. With more than one there is a PodDisruptionBudget.
replicas: 2

# The namespaces to watch, with a Role in each. Empty means the whole cluster.
namespaces: []

# kubernetes: callers show a bearer token, and see what RBAC lets them see.
# none: whoever can reach the Service sees every name.
auth: kubernetes

logLevel: info
# More flags for `serve`, such as --watch=configmaps (which needs rbac.extraKinds too).
extraArgs: []

tls:
  # generated, secret, certManager or none.
  source: generated
  # For `secret`: an existing Secret with tls.crt, tls.key and ca.crt.
  secretName: ""
  # For `certManager`: for example {kind: ClusterIssuer, name: internal-ca}.
  issuerRef: {}

rbac:
  # Read the kinds of common workload operators too: see files/operator-kinds.yaml.
  operators: true
  # More kinds to read, for example {apiGroups: [example.com], resources: [widgets]}.
  extraKinds: []

# Checks new ownerReferences at admission. It never blocks a request by being down.
webhook:
  enabled: false
  # warn or deny.
  action: warn
  timeoutSeconds: 3
  # The CA as PEM, for tls.source=secret. When empty it is read from that Secret's ca.crt.
  caBundle: ""
  # The API server sends whole objects, so Secrets are left out.
  kinds:
    - apiGroups: [""]
      resources: [configmaps, persistentvolumeclaims, pods, replicationcontrollers, services]
    - apiGroups: [apps]
      resources: [daemonsets, deployments, replicasets, statefulsets]
    - apiGroups: [batch]
      resources: [cronjobs, jobs]

monitoring:
  # Labels by which your Prometheus selects ServiceMonitors and PrometheusRules.
  labels: {}
  serviceMonitor:
    enabled: false
    interval: 30s
    # Scrape /metrics/pods too: one series per pod from each replica.
    podOwners: false
    # A Secret key that holds a bearer token: {name: ..., key: ...}. When empty, Prometheus sends
    # its own service account's.
    tokenSecret: {}
  alerts: false
  # Replaces a rule group of kubernetes-mixin, which you must turn off. Needs podOwners.
  recordingRule: false
  # A ConfigMap for Grafana's dashboard sidecar.
  dashboard: false

networkPolicy:
  enabled: false
  # The peers that may connect. When empty, the pods of the release's namespace.
  from: []

resources:
  requests:
    cpu: 100m
    memory: 256Mi
  limits:
    memory: 512Mi

# Set runAsUser to null where the platform assigns one, as OpenShift does.
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  seccompProfile:
    type: RuntimeDefault

podAnnotations: {}
podLabels: {}
priorityClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}
