"use strict";
// Building blocks. A string only ever becomes a text node or an attribute's value, never markup.

const COLOURS = ["#3b74e6", "#e2762d", "#1f9e74", "#b059d0", "#d9486e", "#8a9a1f", "#1d9db5", "#9a7356"];
const SVG_TAGS = new Set(["svg", "line", "circle", "polyline", "text", "title"]);

function make(tag, attributes, ...children) {
  const node = SVG_TAGS.has(tag) ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value !== null && value !== false) node.setAttribute(name, value);
  }
  node.append(...children.flat(Infinity).filter((child) => child !== null && child !== false && child !== undefined));
  return node;
}

async function unpack(id) {
  const bytes = Uint8Array.from(atob(document.getElementById(id).textContent), (char) => char.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
}

// All that is shown follows from the address, so every view can be linked to and gone back to.
const state = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

function address(changes, kept = { board: state().board }) {
  const given = Object.entries({ ...kept, ...changes }).filter(([, value]) => value !== undefined && value !== "");
  return `#${new URLSearchParams(given)}`;
}

const colour = (entrant) => `--colour:${COLOURS[entrant % COLOURS.length] ?? "gray"}`;
const named = (board, entrant) => [make("span", { class: "dot", style: colour(entrant) }), board.entrants[entrant]];
const flagged = (flags) => flags.map((flag) => [" ", make("span", { class: "badge flag" }, flag)]);
const badge = (outcome) => make("span", { class: `badge ${outcome}` }, outcome);
const percent = (value) => (value === null ? "n/a" : value.toFixed(1));
const card = (title, ...content) => make("section", {}, make("h2", {}, title), content);
const note = (text) => make("p", { class: "note" }, text);

function table(columns, rows) {
  const head = make("tr", {}, columns.map((column) => make("th", {}, column)));
  const body = rows.map((row) => make("tr", {}, row.map((cell) => make("td", {}, cell))));
  return make("table", {}, make("thead", {}, head), make("tbody", {}, body));
}
