// Shows the view that the address names, and wires up the header.

import { changed, current, go, href } from "./address.js";
import { ApiError } from "./api.js";
import { byId, fill, h } from "./dom.js";
import { explanation, titleOf, toneOf } from "./failure.js";
import { checkHealth, health } from "./health.js";
import { token } from "./token.js";
import { cacheView } from "./view-cache.js";
import { deleteView } from "./view-delete.js";
import { findingsView } from "./view-findings.js";
import { objectView } from "./view-object.js";
import { podsView } from "./view-pods.js";
import { searchView } from "./view-search.js";
import { tokenView } from "./view-token.js";
import { workloadsView } from "./view-workloads.js";
import { heading } from "./widgets.js";

const VIEWS = new Map([
  ["workloads", workloadsView],
  ["pods", podsView],
  ["findings", findingsView],
  ["search", searchView],
  ["object", objectView],
  ["delete", deleteView],
  ["cache", cacheView],
]);
// In the other views, `namespace` is an object's own and not the filter.
const FILTERED = ["workloads", "pods", "findings", "search"];

const main = document.querySelector("main");
let loading = new AbortController();
let hasFailed = false;
let namespace = "";

async function render({ moveFocus }) {
  loading.abort();
  loading = new AbortController();
  const { signal } = loading;
  const { view, parameters } = current();
  updateHeader(view, parameters);
  main.setAttribute("aria-busy", "true");
  const focused = document.activeElement;
  let content, error;
  try {
    if (!VIEWS.has(view)) throw new ApiError("bad_request", "this page has no such view");
    content = await VIEWS.get(view)(parameters, signal);
  } catch (caught) {
    error = caught;
  }
  if (signal.aborted || content === null) return;
  if (error?.code === "unauthenticated") return askForToken(error);
  hasFailed = Boolean(error);
  // Someone who went to a field while this was loading is left to type.
  const isTyping = document.activeElement !== focused && document.activeElement.form;
  show(error ? failureView(error) : content);
  if (moveFocus && !isTyping) focusContent(focused.id);
}

const failureView = (error) => [
  heading(titleOf(error)),
  h("div", { class: `notice ${toneOf(error)}` }, explanation(error)),
];

function show(content) {
  fill(main, content);
  main.removeAttribute("aria-busy");
  document.title = `${main.querySelector("h1").textContent} · kube-resolver`;
  byId("forget").hidden = !token.get();
}

/** A filter keeps the focus through the reload that it causes; otherwise the heading takes it. */
function focusContent(formerId) {
  const filter = formerId && main.contains(byId(formerId)) && byId(formerId);
  (filter || main.querySelector("h1"))?.focus({ preventScroll: true });
  scrollTo(0, 0);
}

function askForToken(error) {
  loading.abort();
  main.removeAttribute("aria-busy");
  // The view and the poll are both refused; the second must not wipe what is being typed.
  if (byId("token") && !token.get()) return;
  const refusal = token.get() && error.message;
  token.forget();
  show(tokenView(refusal, restart));
  byId("token").focus();
}

function restart() {
  render({ moveFocus: true });
  checkHealth();
}

function updateHeader(view, parameters) {
  if (FILTERED.includes(view)) namespace = parameters.namespace ?? "";
  byId("namespace").value = namespace;
  byId("search").value = view === "search" ? (parameters.q ?? "") : "";
  for (const link of document.querySelectorAll("header [data-view]")) {
    const target = link.dataset.view;
    link.href = href(target, FILTERED.includes(target) ? { namespace } : {});
    link.ariaCurrent = target === view && link.closest("nav") ? "page" : null;
  }
}

function onSubmit(id, address) {
  byId(id).addEventListener("submit", (event) => {
    event.preventDefault();
    go(address(byId("namespace").value.trim()));
  });
}

onSubmit("search-form", (namespace) =>
  href("search", { q: byId("search").value.trim(), namespace }),
);
onSubmit("namespace-form", (namespace) =>
  FILTERED.includes(current().view) ? changed({ namespace }) : href("workloads", { namespace }),
);
byId("skip").addEventListener("click", () => focusContent());
byId("forget").addEventListener("click", () => {
  token.forget();
  restart();
});
addEventListener("keydown", (event) => {
  const isInField = event.target.matches("input:not([type=checkbox])");
  if (event.key === "/" && !isInField && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    byId("search").focus();
    byId("search").select();
  }
});
addEventListener("hashchange", () => render({ moveFocus: true }));
// Browsers slow down a hidden tab's timers, so the banner may be old on return.
document.addEventListener("visibilitychange", () => document.hidden || checkHealth());
health.addEventListener("unauthenticated", ({ detail }) => askForToken(detail));
health.addEventListener("recovered", () => hasFailed && render({ moveFocus: false }));

render({ moveFocus: false });
checkHealth();
