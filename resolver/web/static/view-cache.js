// Each watched kind's state, kept current by the poll of /status.

import { get } from "./api.js";
import { fill, h } from "./dom.js";
import { health } from "./health.js";
import { badge, heading, muted, table } from "./widgets.js";

export async function cacheView(_, signal) {
  const status = await get("status", {}, signal);
  const holder = h("div", {}, kindTable(status));
  health.addEventListener("status", ({ detail }) => fill(holder, kindTable(detail)), { signal });
  const source = status.source === "snapshot" ? "read from the snapshot" : "watches";
  return [heading("Cache", `The kinds that kube-resolver ${status.version} ${source}.`), holder];
}

function kindTable({ kinds }) {
  const columns = {
    Kind: (row) => [h("b", {}, row.kind), " ", muted(row.apiVersion)],
    Namespace: (row) => row.namespace ?? muted("all"),
    State: (row) => [badge(row.state), row.lastError && h("p", { class: "muted" }, row.lastError)],
    Objects: (row) => row.objects?.toLocaleString("en") ?? muted("not yours to list"),
    Lists: (row) => row.lists.toLocaleString("en"),
    Events: (row) => row.events.toLocaleString("en"),
    "Last contact": (row) => moment(row.lastContact),
  };
  return table(kinds, columns, "No kind is watched yet.");
}

const moment = (datetime) =>
  datetime ? h("time", { datetime }, new Date(datetime).toLocaleString()) : muted("none");
