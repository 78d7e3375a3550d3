groups:
  - name: kube-resolver.workloads
    rules:
      # Exactly one series for each pod, to join on. max merges the replicas. While they disagree
      # about a pod, `or` prefers one that is sure, and topk settles the rest.
      - record: namespace_workload_pod:kube_resolver_pod_owner:max
        expr: |
          topk by (cluster, namespace, pod) (1,
            max without (job, instance, service, endpoint, container, mixin_workload, mixin_workload_type) (
              kube_resolver_pod_owner{provisional=""}
              or on (cluster, namespace, pod) kube_resolver_pod_owner
            )
          )

  # Takes the place of kubernetes-mixin's rules of the same name, with their meaning. Never load
  # both: the mixin's dashboards join on this and need exactly one series per pod.
  - name: kube-resolver.pod-owner
    rules:
      - record: namespace_workload_pod:kube_pod_owner:relabel
        expr: |
          topk by (cluster, namespace, pod) (1, max by (cluster, namespace, pod, workload, workload_type) (

            # The mixin_ labels are there only where the mixin's answer is not ours.
            label_replace(label_replace(
              kube_resolver_pod_owner{mixin_workload_type!="<none>"},
              "workload", "$1", "mixin_workload", "(.+)"),
              "workload_type", "$1", "mixin_workload_type", "(.+)")

            # The rest is for pods that we do not report, from kube-state-metrics if it is there.
            # A ReplicaSet's pods belong to its owner, or else to it.
            or on (cluster, namespace, pod)
            label_join(kube_pod_owner{owner_kind="ReplicaSet"}, "replicaset", "", "owner_name")
            * on (cluster, namespace, replicaset) group_left (workload, workload_type)
            topk by (cluster, namespace, replicaset) (1,
              label_replace(label_replace(label_join(label_replace(label_join(
                kube_replicaset_owner,
                "workload", "", "replicaset"),
                "workload", "$1", "owner_name", "(.+)"),
                "workload_type", "", "owner_kind"),
                "workload_type", "deployment", "owner_kind", "Deployment"),
                "workload_type", "replicaset", "owner_kind", "")
            )

            # So do a Job's, unless that owner is a pod.
            or on (cluster, namespace, pod)
            label_join(kube_pod_owner{owner_kind="Job"}, "job_name", "", "owner_name")
            * on (cluster, namespace, job_name) group_left (workload, workload_type)
            topk by (cluster, namespace, job_name) (1,
              label_join(label_join(
                kube_job_owner{owner_kind!~"Pod|"},
                "workload", "", "owner_name"),
                "workload_type", "", "owner_kind")
              or
              label_replace(label_join(
                kube_job_owner{owner_kind=~"Pod|"},
                "workload", "", "job_name"),
                "workload_type", "job", "", "")
            )

            # Any other owner is itself the workload.
            or on (cluster, namespace, pod)
            label_replace(label_replace(label_join(label_join(
              kube_pod_owner{owner_kind!~"ReplicaSet|Job|Node|"},
              "workload", "", "owner_name"),
              "workload_type", "", "owner_kind"),
              "workload_type", "daemonset", "owner_kind", "DaemonSet"),
              "workload_type", "statefulset", "owner_kind", "StatefulSet")

            # A static or a bare pod is its own.
            or on (cluster, namespace, pod)
            label_replace(label_replace(label_join(
              kube_pod_owner{owner_kind=~"Node|"},
              "workload", "", "pod"),
              "workload_type", "staticpod", "owner_kind", "Node"),
              "workload_type", "barepod", "owner_kind", "")
          ))
