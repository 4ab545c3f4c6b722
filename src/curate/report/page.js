// @ts-check

/**
 * An issue with its comment. `html` was rendered and filtered by triage; all else is plain text.
 * @typedef {object} Entry
 * @property {number} number
 * @property {string} title
 * @property {?string} url
 * @property {string} opened
 * @property {string} excerpt
 * @property {"posted" | "shadow" | "replay"} origin
 * @property {?string} signature
 * @property {string} html
 * @property {number} up
 * @property {number} down
 * @property {?string} ended
 * @property {?{chance: number, ending: string, agrees: ?boolean}} compared
 */

const PAGE = 25;
const NO_SIGNATURE = "(none)";
const ORIGINS = { posted: "Posted", shadow: "Held back by shadow mode", replay: "Would have been posted (replay)" };

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} type
 * @returns {T}
 */
function byId(id, type) {
  const found = document.getElementById(id);
  if (!(found instanceof type)) throw new Error(`the page has no ${id}`);
  return found;
}

/**
 * @param {string} tag
 * @param {Record<string, string>} attributes
 * @param {(Node | string)[]} children Strings stay text.
 */
function element(tag, attributes, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

/** @type {Entry[]} */
const entries = JSON.parse(byId("data", HTMLScriptElement).text);
const filters = {
  signature: byId("signature", HTMLSelectElement),
  origin: byId("origin", HTMLSelectElement),
  search: byId("search", HTMLInputElement),
};
const list = byId("comments", HTMLElement);
const more = byId("more", HTMLButtonElement);
const table = byId("signatures", HTMLTableElement);
let matching = entries;

/** @param {Entry} entry */
function article(entry) {
  const heading = `#${entry.number} ${entry.title}`;
  const issue = element(
    "section",
    { class: "issue" },
    element("p", { class: "details" }, `Opened ${entry.opened.slice(0, 10)}`),
    element("h3", {}, entry.url ? element("a", { href: entry.url }, heading) : heading),
    element("pre", {}, entry.excerpt),
  );
  if (entry.compared) {
    const { chance, ending, agrees } = entry.compared;
    const verdict = agrees === null ? "has no answer" : agrees ? "agrees" : "differs";
    issue.append(element("p", { class: "details" }, `Chance ${chance} · The thread ${verdict}`), element("p", {}, ending));
  }
  const reactions = entry.up + entry.down > 0 && `${entry.up} helpful, ${entry.down} unhelpful`;
  const details = [ORIGINS[entry.origin], entry.ended && `since ${entry.ended}`, entry.signature, reactions];
  const body = element("div", {});
  body.innerHTML = entry.html;
  const caption = element("p", { class: "details" }, details.filter(Boolean).join(" · "));
  return element("article", {}, issue, element("section", { class: "comment" }, caption, body));
}

function showMore() {
  list.append(...matching.slice(list.childElementCount, list.childElementCount + PAGE).map(article));
  more.hidden = list.childElementCount >= matching.length;
}

function filter() {
  const [signature, origin] = [filters.signature.value, filters.origin.value];
  const words = filters.search.value.toLowerCase().split(/\s+/).filter(Boolean);
  /** @param {Entry} entry */
  const says = (entry) => {
    const text = `#${entry.number} ${entry.title} ${entry.excerpt}`.toLowerCase();
    return words.every((word) => text.includes(word));
  };
  matching = entries.filter(
    (entry) =>
      (!signature || (entry.signature ?? NO_SIGNATURE) === signature) &&
      (!origin || entry.origin === origin) &&
      (words.length === 0 || says(entry)),
  );
  byId("count", HTMLOutputElement).value = `${matching.length} of ${entries.length}`;
  list.replaceChildren();
  showMore();
}

/** The filters live in the address, so that a view can be linked. */
function readAddress() {
  const wanted = new URLSearchParams(location.hash.slice(1));
  for (const [name, control] of Object.entries(filters)) control.value = wanted.get(name) ?? "";
  filter();
  if (wanted.size > 0) byId("filters", HTMLElement).scrollIntoView();
}

function writeAddress() {
  const chosen = Object.entries(filters).filter(([, control]) => control.value);
  history.replaceState(null, "", `#${new URLSearchParams(chosen.map(([name, control]) => [name, control.value]))}`);
  filter();
}

/** @param {HTMLTableCellElement} heading */
function sortBy(heading) {
  /** @param {HTMLTableRowElement} row */
  const value = (row) => Number(row.cells[heading.cellIndex].textContent);
  table.tBodies[0].append(...[...table.tBodies[0].rows].sort((a, b) => value(b) - value(a)));
  table.querySelector("[aria-sort]")?.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", "descending");
}

const ids = [...table.tBodies[0].rows].map((row) => row.cells[0].textContent ?? "").sort();
filters.signature.append(...[NO_SIGNATURE, ...ids].map((id) => new Option(id)));
for (const control of Object.values(filters)) {
  control.addEventListener(control instanceof HTMLSelectElement ? "change" : "input", writeAddress);
}
for (const heading of table.querySelectorAll("th")) {
  heading.querySelector("button")?.addEventListener("click", () => sortBy(heading));
}
more.addEventListener("click", showMore);
addEventListener("hashchange", readAddress);
readAddress();
