// JupyterLab's HTML viewer blocks scripts and downloads. This handler opens the report in a new
// tab instead, in a sandboxed frame that allows both and has no access to the Jupyter server.
globalThis.openMasdscReport = async (event) => {
  const url = event.currentTarget.href;
  const tab = url.startsWith("http") && window.open();
  if (!tab) return;
  event.preventDefault();
  event.stopPropagation();
  const response = await fetch(url, { cache: "no-store" });
  tab.document.title = "masdsc report";
  if (!response.ok) {
    tab.document.body.textContent =
      "The report is outside JupyterLab's root directory, or has moved. Open its file in a browser.";
    return;
  }
  const frame = tab.document.createElement("iframe");
  frame.title = "masdsc report";
  frame.sandbox = "allow-scripts allow-downloads allow-modals";
  frame.style = "position: fixed; inset: 0; width: 100%; height: 100%; border: 0";
  frame.srcdoc = await response.text();
  tab.document.body.append(frame);
};
