# Takes the place of kubernetes-mixin's rule of the same name. Never load both: the mixin's
# dashboards join on this and need exactly one series per pod.
groups:
  - name: kube-resolver.pod-owner
    rules:
      - record: namespace_workload_pod:kube_pod_owner:relabel
        # max merges the replicas; topk settles the moment in which they disagree about a pod.
        expr: |
          topk by (cluster, namespace, pod) (1,
            max by (cluster, namespace, pod, workload, workload_type) (kube_resolver_pod_owner)
          )
