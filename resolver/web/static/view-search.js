// Tries each thing that the text could mean.

import { about, href } from "./address.js";
import { get, list } from "./api.js";
import { h } from "./dom.js";
import { failure } from "./failure.js";
import { pager } from "./pager.js";
import { workloadTable } from "./view-workloads.js";
import { badge, heading, kindAndLink, muted, notice, scopeOf, sentence, table } from "./widgets.js";

// A static pod's uid on its node is 32 digits with no dashes.
const UID = /^[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}$/i;
const MISSES = ["not_found", "bad_request", "out_of_scope"];

export async function searchView({ q = "", namespace, continue: token }, signal) {
  const isName = !q.includes("/") && !UID.test(q);
  const asked = { q, namespace, idle: true, continue: token };
  const [workloads, ...lookups] = await Promise.all([
    isName ? list("workloads", asked, signal) : { items: [] },
    ...(token ? [] : meanings(q, namespace)).map((query) => lookUp(query, signal)),
  ]);
  const found = lookups.filter((each) => each.answer);
  if (
    found.length === 1 &&
    workloads.items.every((row) => row.uid === found[0].answer.object.uid)
  ) {
    // Replaced, so that Back does not land here and jump forward again.
    if (!signal.aborted) location.replace(addressOf(found[0]));
    return null;
  }

  const errors = lookups.flatMap((each) => each.error ?? []);
  const refusals = errors.filter((error) => !MISSES.includes(error.code));
  return [
    heading(`Results for “${q}”`, `In ${scopeOf(namespace)}.`),
    refusals.map(failure),
    found.length > 0 && [h("h2", {}, "Exact matches"), exactTable(found)],
    workloads.items.length > 0 && [h("h2", {}, "Workloads"), workloadTable(workloads.items)],
    pager(workloads),
    !found.length && !workloads.items.length && !refusals.length && nothing(errors),
  ];
}

function meanings(text, namespace) {
  if (UID.test(text)) return [{ uid: text.toLowerCase() }];
  const parts = text.split("/");
  if (parts.length === 1) return [{ pod: text, namespace }];
  if (parts.length === 2) return [{ pod: text }, { kind: parts[0], name: parts[1], namespace }];
  return [{ namespace: parts[0], kind: parts[1], name: parts.slice(2).join("/") }];
}

async function lookUp(query, signal) {
  try {
    return { query, answer: await get("resolve", query, signal) };
  } catch (error) {
    if (error.code === "unauthenticated") throw error;
    return { error };
  }
}

// A uid stays a uid: a deleted pod's name may be another pod's by now.
const addressOf = ({ query, answer }) => href("object", query.uid ? query : about(answer.object));

function exactTable(found) {
  const columns = {
    Object: ({ answer }) => kindAndLink(answer.object),
    Namespace: ({ answer }) => answer.object.namespace ?? muted("none"),
    Status: ({ answer }) => badge(answer.status),
    Controller: ({ answer }) =>
      answer.controller ? kindAndLink(answer.controller) : muted("none"),
  };
  return table(found, columns);
}

function nothing(errors) {
  const forms = {
    web: "part of a workload's name, or a pod's whole name",
    "shop/web-1-a": "a pod in a namespace",
    "deploy/web": "any object, its kind spelled as for kubectl",
    "shop/deploy/web": "the same, in a namespace",
    uid: "any watched object",
  };
  const form = ([example, meaning]) => [h("dt", {}, h("code", {}, example)), h("dd", {}, meaning)];
  return [
    notice(
      "plain",
      "Nothing found",
      errors.map((error) => h("p", {}, sentence(error.message))),
    ),
    h("h2", {}, "What you can search for"),
    h("dl", { class: "card facts" }, Object.entries(forms).map(form)),
  ];
}
