"""MkDocs hooks that bring in the README and the notebooks, so links work here and in a clone."""

import re
from pathlib import Path
from typing import Any

from mkdocs.structure.files import File, Files
from nbconvert import MarkdownExporter

ROOT = Path(__file__).parents[2]


def notebook_files(path: Path, config: Any) -> list[File]:
    """Return a page with the notebook's saved outputs, and the plots that the page shows."""
    page, resources = MarkdownExporter().from_filename(str(path), {"unique_key": path.stem})
    contents = {f"{path.stem}.md": page, **resources["outputs"]}
    return [
        File.generated(config, f"notebooks/{name}", content=content)
        for name, content in contents.items()
    ]


def on_files(files: Files, config: Any) -> Files:
    readme = (ROOT / "README.md").read_text().replace("](docs/", "](")
    files.append(File.generated(config, "index.md", content=readme))
    files.append(File.generated(config, "LICENSE", abs_src_path=str(ROOT / "LICENSE")))
    for path in ROOT.glob("notebooks/*.ipynb"):
        for file in notebook_files(path, config):
            files.append(file)
    return files


def on_page_markdown(markdown: str, **context: Any) -> str:
    return re.sub(r"\]\((?:\.\./)?([\w/]+)\.ipynb\)", r"](\1.md)", markdown)
