// Builds elements. A string always becomes a text node, so no name can become markup.

const isShown = (value) => value !== null && value !== undefined && value !== false;

/** Flattens children, and drops those that a condition left null or false. */
export const nodes = (...children) => children.flat(Infinity).filter(isShown);

export function h(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.replace(/^on/, ""), value);
    else if (isShown(value)) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...nodes(children));
  return element;
}

export function fill(element, ...children) {
  element.replaceChildren(...nodes(children));
}

export const byId = (id) => document.getElementById(id);
