# Adds the sidecar to the workloads labelled kube-resolver-sidecar=true, and gives its rights to
# the kustomization's ServiceAccount, of which there must be exactly one.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - rbac.yaml
patches:
  - path: sidecar.yaml
    target:
      kind: Deployment|StatefulSet|DaemonSet|Job
      labelSelector: kube-resolver-sidecar=true
replacements:
  - source:
      kind: ServiceAccount
    targets:
      - select: {kind: RoleBinding, name: ACCOUNT-kube-resolver}
        fieldPaths: [subjects.0.name, roleRef.name]
        options: {delimiter: "-", index: 0}
      # In the names too, so that two programs in a namespace do not share a binding.
      - select: {name: ACCOUNT-kube-resolver}
        fieldPaths: [metadata.name]
        options: {delimiter: "-", index: 0}
