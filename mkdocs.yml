site_name: confregions
site_description: Error bars that hold for all coordinates at once, at your sample size
use_directory_urls: false
theme:
  name: readthedocs
  highlightjs: false
nav:
  - index.md
  - Walk-throughs: [curves.md, images.md, meeg.md, networks.md, expression.md, single-cell.md, designs.md, families.md, clusters.md, effect-size.md, planning.md, signal.md, fits.md]
  - Reference: [summary.md, methods.md, other-tools.md, files.md, large-data.md, reference.md, design-reference.md, brain-reference.md, regression-reference.md, api.md]
  - Guarantees: [moderation.md, few-replicates.md, guarantees.md, family-guarantees.md, regression-guarantees.md]
  - Measurements: [evidence.md, approximations.md, ball-study.md, regression-study.md]
validation:
  omitted_files: warn
  anchors: warn
markdown_extensions:
  - footnotes
  - toc:
      slugify: !!python/name:markdown.extensions.toc.slugify_unicode
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: numpy
            docstring_options: {warnings: false}
            filters: ["!^_", "!^(of|Evidence|Scheme|Signal)$"]
            heading_level: 3
            inherited_members: true
            show_bases: false
            show_root_heading: true
            show_root_full_path: false
            show_source: false
