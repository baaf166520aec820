// Text from cases, agents and servers only ever becomes a text node.

/** Shows controls, bidirectional overrides and lone surrogates as escapes, since they can forge a line. */
const printable = (text) =>
  text.replace(
    /(?!\n)[\p{Cc}\p{Cs}\u2028-\u202e\u2066-\u2069]/gu,
    (found) => `\\u${found.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );

/** Makes an element from a tag with classes, such as "span.faint". Empty children are left out. */
export function html(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.className = classes.join(" ");
  for (const child of children.flat().filter(Boolean))
    element.append(typeof child === "string" ? printable(child) : child);
  return element;
}

export const byId = (id) => document.getElementById(id);
export const link = (href, text) => Object.assign(html("a", text), { href });
