// The cluster browser: search, sort, enlarge, rename, move and download.
const { report } = globalThis;
const { compareText, createButton, createElement, createPagedList, data } = report;
const { formatCount, getElement, normalizeText, openViewer } = report;

const COLLAPSED_TILE_COUNT = 12;
const TILES_PER_PAGE = 240;
const CLUSTERS_PER_PAGE = 48;

const corrections = new report.Corrections(data);
const selectedIndices = new Set();
const expandedClusters = new Map(); // cluster -> {page}
const clusterPaging = { page: 0 };
const hasThumbnails = Object.keys(data.thumbnails).length > 0;
let sortedIndices = [];
let searchKeys = null;
let viewedIndex = null;
let draggedIndices = [];

const COMPARATORS = {
  descending: (a, b) => data.confidences[b] - data.confidences[a],
  ascending: (a, b) => data.confidences[a] - data.confidences[b],
  name: (a, b) => compareText(data.names[a], data.names[b]),
};
const FILTERS = {
  all: () => true,
  flagged: (index) => index in data.flags || corrections.unmatchedIndices.has(index),
  duplicates: (index) => index in data.duplicateOf,
  moved: (index) => corrections.isMoved(index),
};

const getQuery = () => normalizeText(getElement("search").value.trim());

/** Successive hues are a golden angle apart, so that neighbouring numbers contrast. */
function getClusterColor(cluster) {
  return `hsl(${Math.round((210 + cluster * 137.508) % 360)}, 70%, ${[48, 62, 38][cluster % 3]}%)`;
}

function formatCluster(cluster) {
  const name = corrections.clusterNames[cluster].trim();
  return name ? `Cluster ${cluster}: ${name}` : `Cluster ${cluster}`;
}

function createThumbnail(index) {
  const src = data.thumbnails[index];
  if (!src) return null;
  const className = src.startsWith("data:image/png") ? "pixelated" : "";
  return createElement("img", { src, className, alt: "", draggable: false });
}

function getBadge(index) {
  if (corrections.isMoved(index)) return "moved";
  if (index in data.flags) return data.flags[index].replaceAll("_", " ");
  if (corrections.unmatchedIndices.has(index)) return "no label";
  return index in data.duplicateOf ? "duplicate" : "";
}

function describeSample(index) {
  viewedIndex = index;
  fillTargets(getElement("viewer-target"), corrections.clusters[index]);
  const properties = [
    ["Cluster", formatCluster(corrections.clusters[index])],
    corrections.isMoved(index) && ["Moved from", formatCluster(data.clusters[index])],
    [
      "Confidence",
      data.confidences[index].toFixed(2),
      "Support for the assigned cluster, from 0 to 1. A ranking, not a calibrated probability.",
    ],
    corrections.givenIndices.has(index) && ["Label", "given", "It came from the label table."],
    corrections.unmatchedIndices.has(index) && ["Label", "none", "Unlike every labelled class."],
    index in data.flags && ["Flag", data.flags[index], "Far from the fitted samples."],
    index in data.duplicateOf && [
      "Duplicate of",
      data.names[data.duplicateOf[index]],
      "Duplicates share a cluster, and move together.",
    ],
  ];
  const image = createThumbnail(index);
  if (image) image.alt = data.names[index];
  return { title: data.names[index], image, properties: properties.filter(Boolean) };
}

function fillTargets(select, selectedCluster) {
  select.replaceChildren(
    ...corrections.clusterNames.map((_, cluster) => new Option(formatCluster(cluster), cluster)),
    new Option("New cluster", "new"),
  );
  select.selectedIndex = Math.max(selectedCluster, 0);
}

function moveSamples(indices, target) {
  corrections.moveSamples(indices, target === "new" ? corrections.addCluster() : Number(target));
  for (const index of indices) selectedIndices.delete(index);
  renderAssignments();
}

function renderAssignments() {
  renderClusters();
  renderSelection();
  renderTable();
  getElement("undo").disabled = !corrections.canUndo;
  document.dispatchEvent(new Event("assignmentchange"));
}

function renderSelection() {
  const select = getElement("selection-target");
  getElement("selection").hidden = selectedIndices.size === 0;
  getElement("selection-count").textContent = `${formatCount(selectedIndices.size)} selected`;
  if (selectedIndices.size) fillTargets(select, select.selectedIndex);
}

function selectSamples(indices) {
  selectedIndices.clear();
  for (const index of indices) selectedIndices.add(index);
  renderClusters();
  renderSelection();
}

/** Only one tile in a cluster is in the tab order; the arrow keys reach the others. */
function setTabStop(tile, isTabStop) {
  for (const control of tile.children) control.tabIndex = isTabStop ? 0 : -1;
}

function handleTileKey(event) {
  const tile = event.currentTarget;
  const tiles = [...tile.parentElement.children];
  const columnCount = tiles.filter((other) => other.offsetTop === tiles[0].offsetTop).length;
  const offsets = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columnCount, ArrowDown: columnCount };
  const nextTile = tiles[tiles.indexOf(tile) + offsets[event.key]];
  if (!nextTile) return;
  event.preventDefault();
  setTabStop(tile, false);
  setTabStop(nextTile, true);
  nextTile.firstChild.focus();
}

function createTile(index, members, showsName, isTabStop) {
  const name = data.names[index];
  const thumbnail = createThumbnail(index);
  const badge = getBadge(index);
  const button = createElement(
    "button",
    {
      type: "button",
      id: `sample-${index}`,
      ariaLabel: name,
      title: `${name}\nconfidence ${data.confidences[index].toFixed(2)}`,
      onclick: () => openViewer(members, index, describeSample),
    },
    thumbnail,
    badge && createElement("span", { className: "badge" }, badge),
    (showsName || !thumbnail) && createElement("span", { className: "name" }, name),
  );
  const checkbox = createElement("input", {
    type: "checkbox",
    ariaLabel: `Select ${name}`,
    checked: selectedIndices.has(index),
    onchange: () => {
      selectedIndices[checkbox.checked ? "add" : "delete"](index);
      renderSelection();
    },
  });
  const properties = {
    className: thumbnail ? "tile" : "tile text",
    draggable: true,
    onkeydown: handleTileKey,
    ondragstart: (event) => {
      draggedIndices = selectedIndices.has(index) ? [...selectedIndices] : [index];
      event.dataTransfer.setData("application/x-sample", index);
    },
    ondragend: () => {
      draggedIndices = [];
    },
  };
  const tile = createElement("div", properties, button, checkbox);
  setTabStop(tile, isTabStop);
  return tile;
}

function createClusterHeader(cluster) {
  const nameInput = createElement("input", {
    type: "text",
    value: corrections.clusterNames[cluster],
    placeholder: "Name",
    ariaLabel: `Name of cluster ${cluster}`,
    oninput: () => corrections.renameCluster(cluster, nameInput.value),
    onchange: () => {
      renderSelection();
      renderTable();
    },
  });
  return createElement(
    "div",
    { className: "row" },
    createElement("h3", {}, `Cluster ${cluster}`),
    nameInput,
  );
}

function createClusterFooter(cluster, members) {
  const isExpanded = expandedClusters.has(cluster);
  const total = members.reduce((sum, index) => sum + data.confidences[index], 0);
  function toggleCluster() {
    if (!expandedClusters.delete(cluster)) expandedClusters.set(cluster, { page: 0 });
    renderClusters();
    getElement(`toggle-${cluster}`).focus({ preventScroll: true });
    getElement(`cluster-${cluster}`).scrollIntoView({ block: "nearest" });
  }
  const text = isExpanded ? "Collapse" : `Show all ${formatCount(members.length)}`;
  return createElement(
    "div",
    { className: "row" },
    createElement(
      "span",
      { className: "note grow" },
      `Mean confidence ${(total / members.length).toFixed(2)}`,
    ),
    createButton(text, toggleCluster, { id: `toggle-${cluster}`, ariaExpanded: isExpanded }),
  );
}

function createClusterCard(cluster, members) {
  const paging = expandedClusters.get(cluster);
  const showsNames = Boolean(paging || getQuery() || !hasThumbnails);
  const tiles = createPagedList(
    paging ? members : members.slice(0, COLLAPSED_TILE_COUNT),
    TILES_PER_PAGE,
    paging ?? { page: 0 },
    showsNames ? "tiles named" : "tiles",
    (index, position) => createTile(index, members, showsNames, position === 0),
  );
  const properties = {
    id: `cluster-${cluster}`,
    className: paging ? "card cluster expanded" : "card cluster",
    style: `border-top-color: ${getClusterColor(cluster)}`,
    ondragover: (event) => draggedIndices.length && event.preventDefault(),
    ondrop: () => {
      moveSamples(draggedIndices, cluster);
      draggedIndices = [];
    },
  };
  const footer = createClusterFooter(cluster, members);
  return createElement("article", properties, createClusterHeader(cluster), tiles, footer);
}

function renderClusters() {
  const query = getQuery();
  if (query) searchKeys ??= data.names.map(normalizeText);
  const matches = sortedIndices
    .filter(FILTERS[getElement("filter").value])
    .filter((index) => !query || searchKeys[index].includes(query));
  const groups = [...Map.groupBy(matches, (index) => corrections.clusters[index])];
  groups.sort(([a], [b]) => a - b);
  getElement("clusters").replaceChildren(
    createPagedList(groups, CLUSTERS_PER_PAGE, clusterPaging, "grid", ([cluster, members]) =>
      createClusterCard(cluster, members),
    ),
  );
  const movedCount = sortedIndices.filter(FILTERS.moved).length;
  getElement("status").textContent =
    `${formatCount(matches.length)} of ${formatCount(data.names.length)} match, in ` +
    `${formatCount(groups.length)} ${groups.length === 1 ? "cluster" : "clusters"}. ` +
    `${formatCount(movedCount)} moved.`;
}

function renderFirstPage() {
  for (const paging of [clusterPaging, ...expandedClusters.values()]) paging.page = 0;
  renderClusters();
}

function sortSamples() {
  sortedIndices = [...data.names.keys()].sort(COMPARATORS[getElement("order").value]);
  renderFirstPage();
}

const formatTable = () => corrections.formatTable(getElement("table-scope").value);

function renderTable() {
  if (getElement("corrections").open) getElement("corrections-text").value = formatTable();
}

function downloadTable() {
  // Excel needs the byte-order mark to read the file as UTF-8.
  const href = URL.createObjectURL(new Blob(["\ufeff", formatTable()], { type: "text/csv" }));
  createElement("a", { href, download: "corrections.csv" }).click();
  corrections.isSaved = true;
}

getElement("search").oninput = renderFirstPage;
getElement("filter").onchange = renderFirstPage;
getElement("order").onchange = sortSamples;
getElement("download").onclick = downloadTable;
getElement("corrections").ontoggle = renderTable;
getElement("table-scope").onchange = renderTable;
getElement("undo").onclick = () => {
  corrections.undoMove();
  renderAssignments();
};
getElement("selection-clear").onclick = () => selectSamples([]);
getElement("selection-move").onclick = () => {
  const indices = [...selectedIndices];
  moveSamples(indices, getElement("selection-target").value);
  (getElement(`sample-${indices[0]}`) ?? getElement("undo")).focus({ preventScroll: true });
};
getElement("viewer-move").onclick = () => {
  moveSamples([viewedIndex], getElement("viewer-target").value);
  getElement("viewer-next").click();
};
getElement("viewer").onclose = () => {
  // A move replaces the tile that had the focus.
  if (!getElement("browser").contains(document.activeElement)) {
    getElement(`sample-${viewedIndex}`)?.focus({ preventScroll: true });
  }
};
addEventListener("beforeunload", (event) => corrections.isSaved || event.preventDefault());

sortSamples();
Object.assign(report, {
  corrections,
  createThumbnail,
  describeSample,
  formatCluster,
  getClusterColor,
  selectSamples,
});
