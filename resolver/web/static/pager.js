// Links between the pages of a list.

import { changed, current } from "./address.js";
import { h } from "./dom.js";

// The service pages forwards only, so the way back is remembered here.
const previousOf = new Map();

export function pager(page) {
  const token = current().parameters.continue;
  if (!token && !page.continue) return null;
  const here = changed({ continue: token });
  const next = page.continue && changed({ continue: page.continue });
  if (next) previousOf.set(next, here);
  const link = (text, href) => (href ? h("a", { class: "button", href }, text) : null);
  return h(
    "nav",
    { class: "pager", "aria-label": "Pages" },
    link("First", token && changed({})),
    link("Previous", previousOf.get(here)),
    link("Next", next),
  );
}
