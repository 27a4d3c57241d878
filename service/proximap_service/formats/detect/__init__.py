"""From a sample and the options to one plan. Nothing here reads a file.

Each layout is a module whose `propose` yields its plans, each with the support that the cells give it.
"""

from collections.abc import Callable, Iterator
from itertools import chain

from proximap_service.formats.detect import condensed, edges, features, long, matrix, pairs, phylip
from proximap_service.formats.detect.proposal import Proposal, choose
from proximap_service.formats.detect.survey import Survey
from proximap_service.formats.options import FileOptions
from proximap_service.formats.plan import Plan
from proximap_service.formats.sources.sample import Sample

Layout = Callable[[Survey], Iterator[Proposal]]

# For each `input`. Of plans that are equally supported, and that no option tells apart, the first is taken.
LAYOUTS: dict[str, tuple[Layout, ...]] = {
    "distances": (edges.propose_names, condensed.propose, pairs.propose, matrix.propose),
    "points": (long.propose, features.propose),
    "edges": (edges.propose,),
}
NAMED_LAYOUTS: dict[str, Layout] = {
    "matrix": matrix.propose,
    "pairs": pairs.propose,
    "condensed": condensed.propose,
}


def detect(sample: Sample, options: FileOptions) -> Plan:
    """Return the one plan that fits, or raise an error that says why there is none, or several."""
    survey, layouts = Survey(sample, options), LAYOUTS[options.input]
    if announced := phylip.plan_of(survey):
        return announced
    if options.input == "distances" and (name := "pairs" if options.names_columns else options.layout):
        layouts = (NAMED_LAYOUTS[name],)
    survey = survey.without_size_line()
    return choose(chain.from_iterable(propose(survey) for propose in layouts))
