// Asks the service.

import { withQuery } from "./address.js";
import { token } from "./token.js";

const PAGE_SIZE = 50;

/** `code` is the service's own, or "unreachable" when something else answered, or nothing did. */
export class ApiError extends Error {
  constructor(code, message, namespaces) {
    super(message);
    this.code = code;
    this.namespaces = namespaces;
  }
}

export async function get(path, parameters, signal) {
  const headers = token.get() ? { Authorization: `Bearer ${token.get()}` } : {};
  let response, body;
  try {
    response = await fetch(withQuery(path, parameters), { headers, signal, cache: "no-store" });
    body = await response.json();
  } catch {
    // Told apart below, by whether there is a response.
  }
  if (response?.ok && body) return body;
  if (body?.error) throw new ApiError(body.error, body.message, body.namespaces);
  const what = response ? `sent an unreadable reply (HTTP ${response.status})` : "did not answer";
  throw new ApiError("unreachable", `the service ${what}`);
}

/** Without a limit, the service would send every row. */
export const list = (path, parameters, signal) =>
  get(path, { limit: PAGE_SIZE, ...parameters }, signal);
