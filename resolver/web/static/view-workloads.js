// Workloads, with their pod counts.

import { list } from "./api.js";
import { pager } from "./pager.js";
import {
  badge,
  heading,
  muted,
  namespaceLink,
  objectLink,
  scopeOf,
  table,
  toggle,
} from "./widgets.js";

export async function workloadsView({ namespace, idle, continue: token }, signal) {
  const page = await list("workloads", { namespace, idle, continue: token }, signal);
  return [
    heading(
      "Workloads",
      `What the pods in ${scopeOf(namespace)} belong to.`,
      toggle("Include those with no pods", "idle", "true", idle),
    ),
    workloadTable(page.items, "No workloads here."),
    pager(page),
  ];
}

export function workloadTable(rows, whenEmpty) {
  const columns = {
    Workload: (row) => objectLink(row),
    Kind: (row) => row.kind,
    Namespace: (row) => namespaceLink("workloads", row.namespace),
    Pods: (row) => row.pods.toLocaleString("en"),
    Root: rootOf,
  };
  return table(rows, columns, whenEmpty);
}

function rootOf({ kind, name, rootKind, rootName }) {
  if (!rootKind) return badge("not reached", "warn");
  return rootKind === kind && rootName === name
    ? muted("itself")
    : [muted(rootKind), " ", rootName];
}
