// A view's whole state is in the hash, `#/VIEW?PARAMETERS`, so that any view can be shared.

export function withQuery(path, parameters = {}) {
  const given = Object.entries(parameters).filter(([, value]) => value);
  return given.length ? `${path}?${new URLSearchParams(given)}` : path;
}

export const href = (view, parameters) => withQuery(`#/${view}`, parameters);

export function current() {
  const [, view, query] = location.hash.match(/^#?\/?([^?]*)\??(.*)$/);
  return { view: view || "workloads", parameters: Object.fromEntries(new URLSearchParams(query)) };
}

/** The current view with some parameters changed, from its first page unless told otherwise. */
export function changed(changes) {
  const { view, parameters } = current();
  return href(view, { ...parameters, continue: null, ...changes });
}

/** The parameters that name an object, here and in the API. */
export const about = ({ apiVersion, kind, namespace, name }) => ({
  apiVersion,
  kind,
  namespace,
  name,
});

export function go(address) {
  // Asking again for what is shown reloads it; the browser would do nothing.
  if (address === location.hash) reload();
  else location.hash = address;
}

export const reload = () => dispatchEvent(new Event("hashchange"));
