// Bad references, and what the audit could not see.

import { list } from "./api.js";
import { h } from "./dom.js";
import { pager } from "./pager.js";
import { unchecked } from "./unchecked.js";
import { badge, choice, empty, fullName, heading, muted, objectLink, scopeOf } from "./widgets.js";

const SEVERITIES = ["error", "warning", "info"];
const REASONS = [
  "cross_namespace",
  "cycle",
  "identity_mismatch",
  "namespaced_owner",
  "owner_missing",
  "too_deep",
  "uid_mismatch",
  "unknown_kind",
  "unowned",
  "unserved_version",
];

export async function findingsView({ namespace, severity, reason, continue: token }, signal) {
  const page = await list("audit", { namespace, severity, reason, continue: token }, signal);
  const none = severity || reason ? "No findings match." : "No findings in what was checked.";
  return [
    heading(
      "Findings",
      `Bad owner references in ${scopeOf(namespace)}.`,
      choice("Severity", "severity", SEVERITIES, severity),
      choice("Reason", "reason", REASONS, reason),
    ),
    unchecked(page.unchecked, "Objects of these kinds may have findings too."),
    page.items.length ? h("ul", { class: "findings" }, page.items.map(finding)) : empty(none),
    pager(page),
  ];
}

function finding({ object, severity, reason, message }) {
  return h(
    "li",
    { class: "card" },
    h(
      "div",
      { class: "line" },
      badge(severity),
      h("h2", {}, muted(object.kind), " ", objectLink(object, fullName(object))),
      h("code", {}, reason),
    ),
    h("p", {}, message),
  );
}
