"""A URDF for other programs, which do not look for its files where this package does."""

from copy import deepcopy
from xml.etree import ElementTree

from ..config.files import locate
from .description import Description


def with_absolute_files(description: Description) -> str:
    """The XML, with each mesh and texture that can be found as a `file://` URI.

    RViz takes no relative path, and finds no package that ament does not know.
    """
    root = deepcopy(description.root)
    for element in root.iterfind(".//*[@filename]"):
        path = locate(element.get("filename", ""), description.path.parent)
        if element.tag in ("mesh", "texture") and path.is_file():
            element.set("filename", f"file://{path.absolute()}")
    return ElementTree.tostring(root, encoding="unicode")
