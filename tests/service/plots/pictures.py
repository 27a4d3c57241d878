"""Reading an SVG back, as a viewer would."""

import re
from xml.etree import ElementTree

import numpy as np

SVG = "{http://www.w3.org/2000/svg}"


def texts(svg):
    return [text.text for text in ElementTree.fromstring(svg).iter(f"{SVG}text")]


def dots(svg):
    """A map's dots: their centres and their colours."""
    group = ElementTree.fromstring(svg).find(f".//{SVG}g[@id='PathCollection_1']")
    found = [*group.iter(f"{SVG}use")]
    centres = np.array([[float(dot.get("x")), float(dot.get("y"))] for dot in found])
    return centres, [re.search("fill: (#.{6})", dot.get("style"))[1] for dot in found]


def paths(svg, name):
    """The corners of each path in the group with this id, with y running up."""
    group = ElementTree.fromstring(svg).find(f".//{SVG}g[@id='{name}']")
    found = [] if group is None else group.iter(f"{SVG}path")
    return [
        np.array(re.findall(r"-?[\d.]+", path.get("d")), float).reshape(-1, 2) * [1, -1] for path in found
    ]
