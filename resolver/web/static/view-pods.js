// Pods, each with its workload.

import { about } from "./address.js";
import { list } from "./api.js";
import { pager } from "./pager.js";
import {
  badge,
  choice,
  heading,
  kindAndLink,
  muted,
  namespaceLink,
  objectLink,
  scopeOf,
  table,
} from "./widgets.js";

const STATUSES = ["resolved", "unowned", "static", "broken", "incomplete"];

export async function podsView(parameters, signal) {
  const { name, namespace, status, continue: token } = parameters;
  const page = await list("pods", { ...about(parameters), status, continue: token }, signal);
  const below = name && [" below ", kindAndLink(parameters)];
  return [
    heading(
      "Pods",
      ["Each pod", below, ` in ${scopeOf(namespace)}, and its workload.`],
      choice("Status", "status", STATUSES, status),
    ),
    podTable(page.items, "No pods match."),
    pager(page),
  ];
}

export function podTable(rows, whenEmpty) {
  const columns = {
    Pod: ({ namespace, pod }) =>
      objectLink({ apiVersion: "v1", kind: "Pod", namespace, name: pod }),
    Namespace: (row) => namespaceLink("pods", row.namespace),
    Status: (row) => badge(row.status),
    Workload: workloadOf,
  };
  return table(rows, columns, whenEmpty);
}

function workloadOf({ namespace, pod, workloadApiVersion, workloadKind, workloadName }) {
  if (workloadKind === "Pod" && workloadName === pod) return muted("itself");
  const workload = { apiVersion: workloadApiVersion, kind: workloadKind, name: workloadName };
  return kindAndLink({ ...workload, namespace });
}
