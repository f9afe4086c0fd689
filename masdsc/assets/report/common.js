// What both reports share. Text from the data enters the page only as text nodes or attributes.
const data = JSON.parse(document.getElementById("report-data").textContent);
const getElement = (id) => document.getElementById(id);
const formatCount = (count) => count.toLocaleString("en");
const compareText = new Intl.Collator("en", { numeric: true }).compare;

/** Fold case, accents and path separators, for searching. */
function normalizeText(text) {
  return text.normalize("NFKD").replace(/\p{M}/gu, "").replaceAll("\\", "/").toLowerCase();
}

/** Create an element with the given DOM properties. Falsy children are omitted. */
function createElement(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter(Boolean));
  return element;
}

function createButton(text, onclick, properties = {}) {
  return createElement("button", { type: "button", onclick, ...properties }, text);
}

/** Create a list that displays `items` one page at a time. `state.page` counts from 0. */
function createPagedList(items, pageSize, state, className, createItem) {
  const pageCount = Math.max(1, Math.ceil(items.length / pageSize));
  const list = createElement("div", { className });
  const pageInput = createElement("input", { type: "number", min: 1, max: pageCount });
  function showPage(page) {
    state.page = Math.min(Math.max(page || 0, 0), pageCount - 1);
    pageInput.value = state.page + 1;
    const start = state.page * pageSize;
    list.replaceChildren(...items.slice(start, start + pageSize).map(createItem));
  }
  pageInput.onchange = () => showPage(Math.round(pageInput.valueAsNumber) - 1);
  showPage(state.page);
  const pager = createElement(
    "div",
    { className: "row pager" },
    createButton("Previous page", () => showPage(state.page - 1)),
    createElement("label", { className: "inline" }, "Page", pageInput, `of ${pageCount}`),
    createButton("Next page", () => showPage(state.page + 1)),
  );
  return createElement("div", {}, pageCount > 1 && pager, list);
}

/**
 * Open the dialog at `item`, with the arrow keys stepping through `items`.
 * `describeItem` returns {title, image, properties}; a property is [name, value, explanation].
 */
function openViewer(items, item, describeItem) {
  const dialog = getElement("viewer");
  let position = items.indexOf(item);
  function step(offset) {
    position = (position + offset + items.length) % items.length;
    const { title, image, properties } = describeItem(items[position]);
    getElement("viewer-title").textContent = title;
    getElement("viewer-image").replaceChildren(image ?? "");
    getElement("viewer-image").hidden = !image;
    getElement("viewer-properties").replaceChildren(
      ...properties.flatMap(([name, value, explanation]) => [
        createElement("dt", {}, name),
        createElement("dd", {}, value),
        createElement("dd", { className: "note" }, explanation),
      ]),
    );
  }
  getElement("viewer-previous").onclick = () => step(-1);
  getElement("viewer-next").onclick = () => step(1);
  getElement("viewer-close").onclick = () => dialog.close();
  dialog.onkeydown = (event) => {
    const offset = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (offset && event.target.tagName !== "SELECT") step(offset);
  };
  step(0);
  if (!dialog.open) dialog.showModal();
}

// Buttons replace fragment links, which would navigate away inside JupyterLab's frames.
for (const heading of document.querySelectorAll("h2")) {
  heading.tabIndex = -1;
  getElement("contents").append(
    createButton(heading.textContent, () => {
      heading.scrollIntoView();
      heading.focus();
    }),
  );
}

globalThis.report = {
  compareText,
  createButton,
  createElement,
  createPagedList,
  data,
  formatCount,
  getElement,
  normalizeText,
  openViewer,
};
