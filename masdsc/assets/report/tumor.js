// The case browser. `data.cases` arrives in review order: failed, flagged, then least confident.
const { compareText, createElement, createPagedList, data } = globalThis.report;
const { formatCount, getElement, normalizeText, openViewer } = globalThis.report;

const CASES_PER_PAGE = 36;

const hasValue = (value) => value !== null && value !== undefined && value !== "";
const formatValue = (value) => String(typeof value === "number" ? +value.toFixed(3) : value);

/** The slice, with its mask and box as overlays that stay aligned at any size. */
function createSlice({ image, mask, box, aspectRatio, values }) {
  if (!image) return null;
  const [left, top, right, bottom] = box.map((fraction) => 100 * fraction);
  return createElement(
    "span",
    { className: "slice", style: `--aspect-ratio: ${aspectRatio}` },
    createElement("img", { src: image, alt: `Slice of ${values.patient}` }),
    mask && createElement("img", { src: mask, alt: "Lesion mask", className: "mask" }),
    createElement("span", {
      className: hasValue(values.detector_score) ? "box detected" : "box",
      style: `inset: ${top}% ${100 - right}% ${100 - bottom}% ${left}%`,
    }),
  );
}

function describeCase(record) {
  const properties = data.columns
    .filter(({ key }) => key !== "patient" && hasValue(record.values[key]))
    .map(({ key, title, explanation }) => [title, formatValue(record.values[key]), explanation]);
  return { title: record.values.patient, image: createSlice(record), properties };
}

function formatAnswer({ label, predicted_label, cluster, confidence, detector_score }) {
  if (hasValue(label) && label === predicted_label) return `${label} (given)`;
  if (hasValue(cluster)) {
    return `${predicted_label || `Cluster ${cluster}`}, confidence ${confidence.toFixed(2)}`;
  }
  return hasValue(detector_score) ? `Detector score ${detector_score.toFixed(2)}` : "";
}

function createCaseCard(record, records) {
  const { patient, status, qc_flag, duplicate_of, note } = record.values;
  const createLine = (text, className) => text && createElement("span", { className }, text);
  return createElement(
    "button",
    {
      type: "button",
      className: "card case",
      onclick: () => openViewer(records, record, describeCase),
    },
    createSlice(record),
    createElement("strong", {}, patient),
    createLine(formatAnswer(record.values), ""),
    createLine(status !== "ok" && status, "failure"),
    createLine(qc_flag?.replaceAll("_", " "), "badge"),
    createLine(hasValue(duplicate_of) && `Duplicate of ${duplicate_of}`, "note"),
    createLine(note, "note"),
  );
}

/** Sort by one column. Empty cells come last in either direction. */
function sortRecords(records, key, isReversed) {
  if (!key) return isReversed ? records.toReversed() : records;
  return records.toSorted(({ values: { [key]: a } }, { values: { [key]: b } }) => {
    if (!hasValue(a) || !hasValue(b)) return hasValue(b) - hasValue(a);
    return (isReversed ? -1 : 1) * (typeof a === "number" ? a - b : compareText(a, b));
  });
}

function renderCases() {
  const query = normalizeText(getElement("search").value.trim()).replaceAll("_", " ");
  const isMatch = (value) =>
    typeof value === "string" && normalizeText(value).replaceAll("_", " ").includes(query);
  const matches = data.cases.filter((record) => Object.values(record.values).some(isMatch));
  const records = sortRecords(matches, getElement("order").value, getElement("reverse").checked);
  getElement("cases").replaceChildren(
    createPagedList(records, CASES_PER_PAGE, { page: 0 }, "cases", (record) =>
      createCaseCard(record, records),
    ),
  );
  getElement("status").textContent =
    `${formatCount(records.length)} of ${formatCount(data.cases.length)} cases match.`;
}

getElement("order").append(...data.columns.map(({ key, title }) => new Option(title, key)));
for (const id of ["search", "order", "reverse"]) getElement(id).oninput = renderCases;
renderCases();
