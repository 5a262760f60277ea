"""Settings for building the manual."""

from typing import Any

import skdisc

project = "skdisc"
release = skdisc.__version__
copyright = "2027, the skdisc developers"
extensions = [
    "myst_parser",
    "numpydoc",
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "sphinx_gallery.gen_gallery",
]
exclude_patterns = ["_build", "_templates"]
templates_path = ["_templates"]
myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 3
autodoc_typehints = "none"
autosummary_ignore_module_all = False
numpydoc_show_class_members = False
numpydoc_class_members_toctree = False
sphinx_gallery_conf = {
    "examples_dirs": "../examples",
    "gallery_dirs": "gallery",
    "abort_on_example_error": True,
    "within_subsection_order": "FileNameSortKey",
}
toc_object_entries_show_parents = "hide"
html_theme = "pydata_sphinx_theme"


def skip_borrowed(app: Any, what: str, name: str, thing: Any, *_: Any) -> bool | None:
    """Leave scikit-learn's methods, whose text links into its own manual, to it."""
    return (getattr(thing, "__module__", None) or "").startswith("sklearn") or None


def setup(app: Any) -> None:
    app.connect("autodoc-skip-member", skip_borrowed)
