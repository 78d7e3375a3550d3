// The pieces that several views share.

import { about, changed, go, href } from "./address.js";
import { h } from "./dom.js";

const TONES = {
  resolved: "good",
  synced: "good",
  incomplete: "warn",
  warning: "warn",
  stale: "warn",
  syncing: "warn",
  forbidden: "bad",
  failing: "bad",
  broken: "bad",
  error: "bad",
};

export const badge = (text, tone = TONES[text] ?? "plain") =>
  h("span", { class: `badge ${tone}` }, text);

export const muted = (...children) => h("span", { class: "muted" }, children);

export const count = (number, noun) =>
  `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

/** The service's errors are phrases. */
export const sentence = (text) =>
  text.replace(/^(?!kube-resolver)./, (first) => first.toUpperCase()).replace(/[^.]$/, "$&.");

export const fullName = ({ namespace, name }) => (namespace ? `${namespace}/${name}` : name);

export const objectLink = (object, text = object.name) =>
  h("a", { href: href("object", about(object)) }, text);

export const kindAndLink = (object) => [muted(object.kind), " ", objectLink(object)];

export const namespaceLink = (view, namespace) =>
  h("a", { class: "quiet", href: href(view, { namespace }) }, namespace);

export const scopeOf = (namespace) => (namespace ? `namespace ${namespace}` : "all namespaces");

export const heading = (title, detail, ...tools) =>
  h(
    "div",
    { class: "heading" },
    h("div", {}, h("h1", { tabindex: -1 }, title), h("p", { class: "muted" }, detail)),
    h("div", { class: "tools" }, tools),
  );

export const card = (title, ...children) =>
  h("section", { class: "card", "aria-label": title }, h("h2", {}, title), children);

export const notice = (tone, title, ...children) =>
  h("div", { class: `notice ${tone}` }, h("strong", {}, title), children);

export const empty = (text) => h("p", { class: "empty" }, text);

/** `columns` maps each title to the function that makes its cell from a row. */
export function table(rows, columns, whenEmpty) {
  if (!rows.length) return empty(whenEmpty);
  const titles = Object.keys(columns);
  const cell = (row, title) => h("td", { "data-title": title }, h("div", {}, columns[title](row)));
  return h(
    "table",
    {},
    h(
      "thead",
      {},
      h(
        "tr",
        {},
        titles.map((title) => h("th", { scope: "col" }, title)),
      ),
    ),
    h(
      "tbody",
      {},
      rows.map((row) =>
        h(
          "tr",
          {},
          titles.map((title) => cell(row, title)),
        ),
      ),
    ),
  );
}

/** A filter that keeps its value in the address. */
export function choice(label, name, values, chosen) {
  const onchange = (event) => go(changed({ [name]: event.target.value }));
  return h(
    "label",
    {},
    label,
    h(
      "select",
      { id: `filter-${name}`, onchange },
      h("option", { value: "" }, "any"),
      values.map((value) => h("option", { selected: value === chosen }, value)),
    ),
  );
}

export function toggle(label, name, value, chosen) {
  const onchange = (event) => go(changed({ [name]: event.target.checked && value }));
  const attributes = { id: `filter-${name}`, type: "checkbox", checked: chosen === value };
  return h("label", {}, h("input", { ...attributes, onchange }), label);
}
