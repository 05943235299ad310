// What both pages share. Text only ever enters a page as text nodes, through `h`.

export { call } from "./connection.js";

// h("button.primary", {onclick}, "Save"). Children may be nested lists; whatever is falsy is left out, so give numbers as strings.
export function h(kind, ...children) {
  const [tag, ...classes] = kind.split(".");
  const element = document.createElement(tag || "div");
  element.classList.add(...classes.filter(Boolean));
  if (children[0]?.constructor === Object) {
    for (const [name, value] of Object.entries(children.shift())) {
      if (name in element) element[name] = value;
      else element.setAttribute(name, value);
    }
  }
  return fill(element, children);
}

export function fill(element, ...children) {
  const fragment = document.createDocumentFragment();
  for (const child of children.flat(Infinity)) if (child) fragment.append(child);
  element.replaceChildren(fragment);
  return element;
}

// merge's messages quote code between backticks.
export const prose = (text) => text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? h("code", part) : part));

export const $ = (selector) => document.querySelector(selector);

export const count = (number, noun, plural = `${noun}s`) =>
  `${number.toLocaleString("en")} ${number === 1 ? noun : plural}`;
