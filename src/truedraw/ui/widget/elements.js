// widget.py joins this folder's scripts into one module, this one first. Users' text only ever
// enters the page through `el`, as text nodes and attribute values.

const present = (children) => children.flat(2).filter((child) => child != null && child !== false);

// A function among the attributes listens for the event of that name.
function el(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value !== false && value != null) node.setAttribute(name, value);
  }
  node.append(...present(children));
  return node;
}

const fill = (node, ...children) => node.replaceChildren(...present(children));
const classes = (...names) => names.filter(Boolean).join(" ");
const faint = (text) => el("span", { class: "td-faint" }, text);
const counted = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

// While letters go to the box for names, the style sheet shows only the keys that are `typed` there.
function button({ label, key, typed, enabled = true, pressed, title, act }) {
  const shortcut = key && el("kbd", { class: typed && "td-typed" }, key === "Escape" ? "Esc" : key.toUpperCase());
  const attributes = { disabled: !enabled, click: act, title, "aria-label": label, "aria-pressed": pressed?.toString() };
  return el("button", attributes, label, shortcut);
}
