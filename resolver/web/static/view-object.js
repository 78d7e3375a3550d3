// One object: its ownership graph, the answer in words, its fitness as a VPA target, its pods.

import { about, href } from "./address.js";
import { get, list } from "./api.js";
import { fill, h } from "./dom.js";
import { failure } from "./failure.js";
import { MOST_DEPENDENTS, fan, graph } from "./graph.js";
import { podTable } from "./view-pods.js";
import { badge, card, heading, kindAndLink, muted, notice, toggle } from "./widgets.js";

const MOST_PODS = 10;
const STATUSES = {
  resolved: "Its owners lead all the way to a root.",
  unowned: "Nothing above it controls it.",
  static: "A kubelet runs it by itself, outside any workload.",
  broken: "A reference is bad, so the controller is provisional.",
  incomplete: "An owner could not be read, so the controller is provisional.",
};

export async function objectView(parameters, signal) {
  const { uid, follow } = parameters;
  const answer = await get("resolve", { ...about(parameters), uid, follow }, signal);
  const { object, problem, deleted } = answer;
  const isPod = object.kind === "Pod" && object.apiVersion === "v1";
  const findings = await plainOwnerFaults(answer, signal);
  const target = isPod ? answer.controller : object;
  return [
    heading(
      object.name,
      [object.kind, object.namespace ? ` in namespace ${object.namespace}` : ", cluster-scoped"],
      canFollow(answer, follow) && toggle("Follow plain owners", "follow", "owners", follow),
      !deleted &&
        h("a", { class: "button", href: href("delete", about(object)) }, "Preview a delete"),
    ),
    problem && problemNotice(answer),
    h(
      "div",
      { class: "split" },
      h(
        "section",
        { class: "card canvas", "aria-label": "Ownership" },
        graph(answer, findings),
        !deleted && later(dependents(object, signal)),
      ),
      h(
        "div",
        { class: "side" },
        card("Answer", summary(answer)),
        target && card("Autoscaler target", later(targetVerdict(target, signal))),
      ),
    ),
    !isPod && [h("h2", {}, "Pods below it"), later(pods(object, signal))],
  ];
}

/** The graph is drawn without them for a caller who may not read the findings. */
async function plainOwnerFaults({ object, chain }, signal) {
  const pages = [object, ...chain]
    .filter((member) => member.otherOwners.length)
    .map(({ namespace, uid }) => list("audit", { namespace, uid, severity: "error" }, signal));
  return (await Promise.allSettled(pages)).flatMap((page) => page.value?.items ?? []);
}

/** The graph does not wait for the slower parts, and one of them failing spoils no other. */
function later(content) {
  const holder = h("div", { "aria-busy": "true" });
  content.catch(failure).then((children) => {
    fill(holder, children);
    holder.removeAttribute("aria-busy");
  });
  return holder;
}

function canFollow({ object, chain, problem }, follow) {
  return Boolean(follow) || (!problem && (chain.at(-1) ?? object).otherOwners.length === 1);
}

function problemNotice({ status, problem }) {
  const [tone, title] = status === "broken" ? ["bad", "Broken link"] : ["warn", "Incomplete"];
  return notice(tone, [title, " ", h("code", {}, problem.reason)], h("p", {}, problem.message));
}

const facts = (entries) =>
  h(
    "dl",
    { class: "facts" },
    Object.entries(entries).map(([term, value]) => [h("dt", {}, term), h("dd", {}, value)]),
  );

function summary(answer) {
  const { object, status, controller, root, chain } = answer;
  const unverified = new Set(chain.filter((link) => !link.verified).map((link) => link.uid));
  const named = (each) =>
    each.uid === object.uid || unverified.has(each.uid)
      ? [muted(each.kind), " ", each.name]
      : kindAndLink(each);
  const flags = ["terminating", "deleted", "stale"].filter((flag) => answer[flag]);
  return [
    h(
      "p",
      { class: "line" },
      badge(status),
      flags.map((flag) => badge(flag, "warn")),
    ),
    h("p", {}, STATUSES[status]),
    facts({
      Controller: controller ? named(controller) : muted("none well known or scalable"),
      Root: root ? named(root) : muted("not reached"),
      uid: h("code", {}, object.uid),
    }),
    [object, ...chain].some((each) => each.otherOwners.length) && plainOwnersNote(object),
  ];
}

function plainOwnersNote({ namespace }) {
  const findings = h("a", { href: href("findings", { namespace }) }, "findings");
  const text = ["Plain owners are drawn as named. Bad ones are explained in the ", findings, "."];
  return h("p", { class: "muted" }, text);
}

async function dependents(object, signal) {
  const page = await list("dependents", { ...about(object), limit: MOST_DEPENDENTS + 1 }, signal);
  return fan(object, page.items);
}

async function targetVerdict(object, signal) {
  let target;
  try {
    target = await get("target", about(object), signal);
  } catch (error) {
    target = { valid: null, message: `It cannot be checked: ${error.message}` };
  }
  const { valid, reason, message, selector, instead } = target;
  const verdict = valid ? badge("valid VPA target", "good") : badge("not a VPA target", "warn");
  return [
    h(
      "p",
      { class: "line" },
      valid === null ? badge("unknown") : verdict,
      reason && h("code", {}, reason),
    ),
    h("p", {}, reason === "broken" ? "Mend the broken link first." : message),
    selector && facts({ Selector: h("code", {}, selector) }),
    instead?.length > 0 &&
      facts({ Instead: instead.map((each) => h("div", {}, kindAndLink(each))) }),
  ];
}

async function pods(object, signal) {
  const page = await list("pods", { ...about(object), limit: MOST_PODS }, signal);
  const all = h("a", { class: "button", href: href("pods", about(object)) }, "All its pods");
  return [
    podTable(page.items, "No pods hang below it."),
    page.continue && h("div", { class: "pager" }, all),
  ];
}
