// Draws an answer: owners above the object, plain owners beside, dependents below.

import { about, href } from "./address.js";
import { h } from "./dom.js";
import { badge, muted, objectLink } from "./widgets.js";

export const MOST_DEPENDENTS = 3;

/** `findings` are those of the members, for their plain owners: an answer does not judge these. */
export function graph(answer, findings) {
  const { object, chain, problem } = answer;
  const members = [object, ...chain];
  const levels = members.map((member, index) =>
    level(
      memberNode(member, answer),
      edgeBelow(member, index),
      plainOwners(member, chain[index], findings),
    ),
  );
  // An owner that could not be read is in the chain; one that is proven bad is not.
  if (answer.status === "broken") {
    const claimed = node(problem.reference, "broken", problem.reference.name, [
      badge("broken link", "bad"),
    ]);
    levels.push(level(claimed, edge("broken", problem.reason)));
  }
  return h("ol", { class: "graph", "aria-label": "Owners, topmost first" }, levels.reverse());
}

/** `rows` is the start of /dependents, which comes nearest first. */
export function fan(object, rows) {
  const direct = rows.filter((row) => row.depth === 1).map((row) => row.object);
  if (!direct.length) return null;
  const hasMore = direct.length > MOST_DEPENDENTS;
  const shown = direct.slice(0, hasMore ? MOST_DEPENDENTS - 1 : MOST_DEPENDENTS);
  const more = h("a", { href: href("delete", about(object)) }, "All dependents…");
  return h(
    "ul",
    { class: "fan", "aria-label": "Dependents" },
    shown.map((each) => h("li", {}, node(each, "minor", objectLink(each)))),
    hasMore && h("li", {}, h("div", { class: "node minor more" }, more)),
  );
}

const level = (member, below, beside) => h("li", { class: "level" }, member, beside, below);

const edge = (style, label) => h("div", { class: `edge ${style}` }, h("span", {}, label));

function edgeBelow(member, index) {
  if (index === 0) return null;
  if (member.via === "owner") return edge("dashed", "owns");
  return edge(member.verified ? "solid" : "dashed", "controls");
}

function memberNode(member, { object, controller, root }) {
  const isSubject = member === object;
  const isController = member.uid === controller?.uid;
  const isUnverified = member.verified === false;
  const styles = [
    isSubject && "subject",
    isController && "controller",
    isUnverified && "unverified",
  ];
  const name = isSubject || isUnverified ? member.name : objectLink(member);
  return node(member, styles.filter(Boolean).join(" "), name, [
    isController && badge("controller", "strong"),
    member.uid === root?.uid && badge("root", "good"),
    isUnverified && badge("unverified", "warn"),
    isSubject && badge("this object"),
  ]);
}

function plainOwners({ otherOwners, namespace, uid }, above, findings) {
  // An only plain owner that was followed is drawn above instead.
  if (!otherOwners.length || above?.via === "owner") return null;
  const owner = (reference) => {
    const fault = findings.find(
      (each) => each.object.uid === uid && each.reference?.uid === reference.uid,
    );
    const name = fault ? reference.name : objectLink({ ...reference, namespace });
    return node(reference, `minor plain-owner${fault ? " broken" : ""}`, name, [
      badge("plain owner"),
      fault && badge(fault.reason, "bad"),
    ]);
  };
  return h(
    "ul",
    { class: "beside", "aria-label": "Plain owners" },
    otherOwners.map((reference) => h("li", {}, owner(reference))),
  );
}

function node({ apiVersion, kind, uid }, style, name, marks = []) {
  return h(
    "div",
    { class: `node ${style}`, title: `uid ${uid}` },
    h("div", { class: "kind" }, h("b", {}, kind), " ", muted(apiVersion)),
    h("div", { class: "name" }, name),
    h("div", { class: "marks" }, marks),
  );
}
