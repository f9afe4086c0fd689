// The map and the curves. Plotly interprets markup in text, so it never receives a name or label.
const { report } = globalThis;
const { corrections, createElement, data, getElement } = report;

const MAX_EAGER_SAMPLES = 2000;
const CONFIG = {
  responsive: true,
  displaylogo: false,
  modeBarButtons: [["lasso2d", "zoom2d", "pan2d", "resetScale2d"]],
};
// One grey that is legible on both the light and the dark background.
const LAYOUT = {
  paper_bgcolor: "rgba(0,0,0,0)",
  plot_bgcolor: "rgba(0,0,0,0)",
  font: { color: "#808b99", family: "system-ui, sans-serif" },
  showlegend: false,
};
const GRID_COLOR = "rgba(128,139,153,0.25)";

function getMedian(values) {
  return values.toSorted((a, b) => a - b)[values.length >> 1];
}

function buildMapTraces() {
  const { indices, x, y } = data.map;
  const groups = [...Map.groupBy(indices.keys(), (point) => corrections.clusters[indices[point]])];
  const markers = {
    x,
    y,
    mode: "markers",
    hoverinfo: "none",
    marker: {
      size: indices.length > 1000 ? 5 : 8,
      color: indices.map((index) => report.getClusterColor(corrections.clusters[index])),
    },
  };
  const numbers = {
    x: groups.map(([, points]) => getMedian(points.map((point) => x[point]))),
    y: groups.map(([, points]) => getMedian(points.map((point) => y[point]))),
    text: groups.map(([cluster]) => String(cluster)),
    mode: "markers+text",
    marker: { size: 14, opacity: 0 }, // lifts the number off a compact cluster
    textposition: "top center",
    hoverinfo: "skip",
    textfont: { size: 14, weight: 700 },
  };
  return groups.length <= 100 ? [markers, numbers] : [markers];
}

function showTooltip({ points, event }) {
  const index = data.map.indices[points[0].pointIndex];
  const tooltip = getElement("tooltip");
  const cluster = report.formatCluster(corrections.clusters[index]);
  tooltip.replaceChildren(
    report.createThumbnail(index) ?? "",
    createElement("div", {}, data.names[index]),
    createElement("div", { className: "note" }, cluster),
  );
  tooltip.hidden = false;
  const { offsetWidth, offsetHeight } = tooltip;
  tooltip.style.left = `${Math.min(event.clientX + 16, innerWidth - offsetWidth - 16)}px`;
  tooltip.style.top = `${Math.min(event.clientY + 16, innerHeight - offsetHeight)}px`;
}

async function drawMap(Plotly) {
  const element = getElement("map");
  const layout = {
    ...LAYOUT,
    margin: { l: 0, r: 0, t: 0, b: 0 },
    xaxis: { visible: false },
    yaxis: { visible: false },
    // On a touch screen, dragging must keep scrolling the page.
    dragmode: matchMedia("(pointer: coarse)").matches ? false : "lasso",
  };
  const getIndices = (points) =>
    points.filter((point) => point.curveNumber === 0).map((p) => data.map.indices[p.pointIndex]);
  await Plotly.newPlot(element, buildMapTraces(), layout, CONFIG);
  element.on("plotly_hover", showTooltip);
  element.on("plotly_unhover", () => {
    getElement("tooltip").hidden = true;
  });
  element.on("plotly_click", ({ points }) => {
    report.openViewer(data.map.indices, getIndices(points)[0], report.describeSample);
  });
  element.on("plotly_selected", (selection) => {
    if (selection) report.selectSamples(getIndices(selection.points));
  });
  document.addEventListener("assignmentchange", () => {
    Plotly.react(element, buildMapTraces(), { ...element.layout, selections: [] }, CONFIG);
  });
}

function drawCurve(Plotly, element, curve) {
  const createAxis = (text) => ({
    title: { text },
    gridcolor: GRID_COLOR,
    zeroline: false,
    automargin: true,
    fixedrange: true,
  });
  const layout = {
    ...LAYOUT,
    margin: { l: 0, r: 10, t: 10, b: 0 },
    xaxis: createAxis(curve.x_title),
    yaxis: createAxis(curve.y_title),
  };
  Plotly.newPlot(element, curve.traces, layout, { ...CONFIG, displayModeBar: false });
}

function drawCharts() {
  document.head.append(createElement("script", { text: getElement("plotly-source").text }));
  const { Plotly } = globalThis;
  drawMap(Plotly);
  for (const [position, element] of document.querySelectorAll(".curve").entries()) {
    drawCurve(Plotly, element, data.curves[position]);
  }
}

// Plotly blocks the page for a second or two, so it starts after the first paint. In a large
// report, which is already slow to load, it starts only when a chart scrolls into view.
const observer = new IntersectionObserver((entries) => {
  if (data.names.length > MAX_EAGER_SAMPLES && !entries.some((e) => e.isIntersecting)) return;
  observer.disconnect();
  setTimeout(drawCharts);
});
for (const element of document.querySelectorAll("#map, .curve")) observer.observe(element);
