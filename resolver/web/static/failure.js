// Explains a refusal, and offers the way on.

import { changed, current, reload } from "./address.js";
import { byId, h } from "./dom.js";
import { notice, sentence } from "./widgets.js";

const TITLES = {
  ambiguous: "More than one match",
  bad_request: "That cannot be looked up",
  forbidden: "Not allowed",
  not_found: "Not found",
  not_ready: "Not ready yet",
  out_of_scope: "Not watched",
  unavailable: "Unavailable",
  unreachable: "No answer",
};
const LASTING = ["ambiguous", "bad_request", "forbidden", "out_of_scope"];

export const titleOf = (error) => TITLES[error.code] ?? "Something went wrong";

export const failure = (error) => notice(toneOf(error), titleOf(error), explanation(error));

export const toneOf = (error) => (error.code in TITLES ? "warn" : "bad");

export function explanation(error) {
  if (error.namespaces) {
    const link = (namespace) => h("li", {}, h("a", { href: changed({ namespace }) }, namespace));
    return [
      h("p", {}, "Several namespaces have one of that name. Choose:"),
      h("ul", { class: "chips" }, error.namespaces.map(link)),
    ];
  }
  const message = h("p", {}, sentence(error.message));
  if (error.code === "forbidden" && !current().parameters.namespace) {
    const advice = "If your rights cover only some namespaces, give one in the namespace filter.";
    return [
      message,
      h("p", {}, advice),
      button("Choose a namespace", () => byId("namespace").focus()),
    ];
  }
  return [message, !LASTING.includes(error.code) && button("Try again", reload)];
}

const button = (text, onclick) => h("button", { type: "button", onclick }, text);
