// The user's edits to a clustering, and the label table that records them. No DOM access.
const MIN_EXAMPLE_COUNT = 5;
// The pattern of masdsc.io.outputs.write_csv, whose escape `--labels` removes.
const FORMULA_PATTERN = /^(?![+-]\d+(\.\d+)?$)'*[=+\-@\t\r]/;

function formatCell(text) {
  const safeText = FORMULA_PATTERN.test(text) ? `'${text}` : text;
  return /[",;\t\r\n]/.test(safeText) ? `"${safeText.replaceAll('"', '""')}"` : safeText;
}

globalThis.report.Corrections = class {
  #history = [];

  constructor(data) {
    this.data = data;
    this.clusters = [...data.clusters];
    this.clusterNames = [...data.clusterNames];
    this.givenIndices = new Set(data.givenIndices);
    this.unmatchedIndices = new Set(data.unmatchedIndices);
    this.isSaved = true;
  }

  get canUndo() {
    return this.#history.length > 0;
  }

  isMoved(index) {
    return this.clusters[index] !== this.data.clusters[index];
  }

  /** Each cluster's name, or else "cluster N" with a number that no named cluster uses. */
  #getLabels() {
    const names = this.clusterNames.map((name) => name.trim());
    const usedNames = new Set(names.map((name) => name.toLowerCase()));
    return names.map((name, cluster) => {
      let number = cluster;
      while (usedNames.has(`cluster ${number}`)) number += names.length;
      return name || `cluster ${number}`;
    });
  }

  renameCluster(cluster, name) {
    this.clusterNames[cluster] = name;
    this.isSaved = false;
  }

  addCluster() {
    return this.clusterNames.push("") - 1;
  }

  /** Move samples together with their duplicates, which must not get different labels. */
  moveSamples(indices, cluster) {
    const getRepresentative = (index) => this.data.duplicateOf[index] ?? index;
    const representatives = new Set(indices.map(getRepresentative));
    this.#history.push(this.clusters);
    this.clusters = this.clusters.map((current, index) =>
      representatives.has(getRepresentative(index)) ? cluster : current,
    );
    this.isSaved = false;
  }

  undoMove() {
    this.clusters = this.#history.pop();
    this.isSaved = false;
  }

  /**
   * Select the given labels, the moved samples, and each cluster's most confident members.
   * Those outnumber the samples moved out of it, so that the next fit keeps the cluster.
   */
  #selectExamples(indices) {
    const { clusters, confidences } = this.data;
    const quotas = this.clusterNames.map(() => MIN_EXAMPLE_COUNT);
    for (const index of indices) if (this.isMoved(index)) quotas[clusters[index]] += 2;
    return indices
      .toSorted((a, b) => confidences[b] - confidences[a])
      .filter((i) => this.isMoved(i) || this.givenIndices.has(i) || quotas[clusters[i]]-- > 0)
      .sort((a, b) => a - b);
  }

  /** The CSV text of the label table. A sample unlike every labelled class has no row. */
  formatTable(scope) {
    const indices = [...this.clusters.keys()].filter(
      (index) => this.isMoved(index) || !this.unmatchedIndices.has(index),
    );
    const labels = this.#getLabels();
    const rows = (scope === "examples" ? this.#selectExamples(indices) : indices).map((index) =>
      [this.data.names[index], labels[this.clusters[index]]].map(formatCell).join(","),
    );
    return `${["name,label", ...rows].join("\n")}\n`;
  }
};
