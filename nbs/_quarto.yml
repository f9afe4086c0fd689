project:
  type: website
  output-dir: _docs

format:
  html:
    theme: cosmo
    toc: true
    html-math-method: mathml

website:
  title: masdsc
  navbar:
    background: primary
    search: true
  sidebar:
    style: floating
    collapse-level: 2

metadata-files: [sidebar.yml]
