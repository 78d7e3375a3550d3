// What deleting an object would take along.

import { about, href } from "./address.js";
import { list } from "./api.js";
import { h } from "./dom.js";
import { pager } from "./pager.js";
import { unchecked } from "./unchecked.js";
import { badge, count, fullName, heading, kindAndLink, table } from "./widgets.js";

const OUTCOMES = {
  delete: ["would be deleted", "bad"],
  drop_reference: ["would lose this owner", "warn"],
  keep: ["would stay", "good"],
  unknown: ["unknown", "plain"],
};

export async function deleteView(parameters, signal) {
  const token = parameters.continue;
  const page = await list("dependents", { ...about(parameters), continue: token }, signal);
  const { object, items } = page;
  const columns = {
    Dependent: (row) => kindAndLink(row.object),
    Outcome: (row) => badge(...OUTCOMES[row.gc]),
    Owner: (row) => kindAndLink(row.owner),
    Depth: (row) => row.depth,
  };
  const deleted = items.filter((row) => row.gc === "delete").length;
  const where = token || page.continue ? " on this page" : "";
  const tally = `${deleted} of ${count(items.length, "dependent")}${where} would go with it. `;
  return [
    heading(
      `If ${object.kind} ${fullName(object)} were deleted`,
      [items.length > 0 && tally, "This is a preview: nothing is changed."],
      h("a", { class: "button", href: href("object", about(object)) }, "Show ownership"),
    ),
    unchecked(page.unchecked, "Objects of these kinds may be deleted too."),
    table(items, columns, "Nothing that was checked depends on it."),
    pager(page),
  ];
}
