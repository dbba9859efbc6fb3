site_name: jfft
site_description: Differentiable signal processing for JAX
theme: readthedocs
use_directory_urls: false
hooks: [docs/tools/hooks.py]
exclude_docs: tools/

nav:
  - index.md
  - installation.md
  - moving.md
  - pitfalls.md
  - Guides:
      - transforms.md
      - accelerate.md
      - nonuniform.md
      - spectra.md
      - audio.md
      - wavelets.md
      - filters.md
      - designs.md
      - windows.md
      - smoothing.md
      - peaks.md
      - distributed.md
      - gpu.md
      - memory.md
      - views.md
  - Notebooks:
      - notebooks/tour.md
      - notebooks/spectrograms.md
      - notebooks/filters.md
      - notebooks/heartbeats.md
      - notebooks/audio.md
      - notebooks/wavelets.md
      - notebooks/mri.md
      - notebooks/turbulence.md
  - Reference:
      - jfft: api/jfft.md
      - jfft.signal: api/signal.md
      - jfft.signal.windows: api/windows.md
      - jfft.ndimage: api/ndimage.md
      - jfft.wavelets: api/wavelets.md
      - jfft.audio: api/audio.md
      - Other modules: api/modules.md
      - differences.md
  - performance.md
  - benchmarks.md
  - architecture.md

validation:
  omitted_files: warn
  anchors: warn
  unrecognized_links: warn

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            docstring_section_style: list
            docstring_options:
              returns_multiple_items: false
              returns_named_value: false
            members_order: alphabetical
            show_root_heading: true
            show_source: false
