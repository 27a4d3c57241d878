"""From files to a figure, by the routes and by the command."""

import json

import numpy as np
import pytest

from tests.service.cli.test_embed import embed
from tests.service.live import problem
from tests.service.plots.pictures import paths, texts
from tests.service.plots.test_routes import plots_of
from tests.service.tools import package

COUNTS = np.random.default_rng(0).poisson(2, (12, 7))
TABLE = "\n".join(
    "\t".join(map(str, row))
    for row in [["id", *"abcdefg"], *([f"s{at}", *row] for at, row in enumerate(COUNTS))]
)
METADATA = "#SampleID\tsite\tpH\n" + "".join(f"s{at}\t{'xy'[at % 2]}\t{at}.5\n" for at in range(11, 0, -1))
OPTIONS = {"input": "points", "metric": "braycurtis", "method": "classical", "group_column": "site"}


def job_of(client, files, **options):
    path = client.post("/v1/jobs", params=options, files=files).raise_for_status().headers["location"]
    assert client.get(path, headers={"Prefer": "wait=60"}).json()["status"] == "succeeded"
    return path


def test_the_route_and_the_command_draw_one_figure_with_scikit_bio_s_percentages(server, tmp_path):
    package("skbio")
    from skbio.diversity import beta_diversity
    from skbio.stats.ordination import pcoa

    job = job_of(server.client, {"data": TABLE, "variables": METADATA}, **OPTIONS)
    choices = {"colour": "pH", "shape": "site", "ellipses": "groups,means", "arrows": "pH", "level": 0.5}
    svg, again = (server.client.get(f"{job}/plots/map", params=choices).content for _ in range(2))
    share = pcoa(
        beta_diversity("braycurtis", COUNTS), dimensions=12, warn_neg_eigval=False
    ).proportion_explained.iloc[1]
    assert {f"PCoA 2 ({share:.2%})", "(missing)"} <= set(texts(svg))
    assert len(paths(svg, "means")) == 2
    assert len(list(server.data_dir.glob(f"**/{job.rpartition('/')[2]}/result/keptspectrum-*"))) == 1

    (metadata := tmp_path / "metadata.tsv").write_text(METADATA)
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in OPTIONS.items()]
    flags += [f"--plot-{name}={value}" for name, value in choices.items()]
    embed("-", "--variables", metadata, *flags, "--plot", tmp_path / "map.svg", input=TABLE)
    assert svg == again == (tmp_path / "map.svg").read_bytes()

    pdf = server.client.get(f"{job}/plots/map?format=pdf")
    assert (pdf.headers["content-type"], pdf.content[:5]) == ("application/pdf", b"%PDF-")
    assert problem(server.client.get(f"{job}/plots/map?colour=ph"), 422)["field"] == "colour"
    assert "include=features" in problem(server.client.get(f"{job}/plots/map?features=2"), 409)["detail"]


@pytest.mark.parametrize("form", ["json", "table", "job"])
def test_fixed_objects_are_framed_however_they_were_sent(client, form):
    body = {"points": COUNTS.tolist(), "labels": [f"s{at}" for at in range(12)]}
    if form == "json":
        plots = plots_of(client, body, fixed=[None, [0, 0], None, [3, 4], *[None] * 8])
    elif form == "table":
        plots = (
            job_of(client, {"data": json.dumps(body), "fixed": "label,x1,x2\ns3,3,4\ns1,0,0\n"}) + "/plots"
        )
    else:
        earlier = plots_of(client, {"condensed": [5], "labels": ["s3", "s1"]})
        plots = plots_of(client, body, fixed_from_job=earlier.split("/")[3])
    svg = client.get(f"{plots}/map").raise_for_status().text
    assert svg.partition('id="fixed"')[2].partition("</g>")[0].count("<use") == 2
    assert client.get(f"{plots}/scree").status_code == 200


def test_a_job_that_permutes_within_its_groups_has_every_plot(client):
    body = {"points": COUNTS.tolist(), "groups": ["x", "y"] * 6}
    plots = plots_of(client, body, include=["variables"], strata="groups", permutations=9)
    assert [client.get(f"{plots}/{kind}").status_code for kind in ("map", "shepard", "scree")] == [200] * 3


@pytest.mark.parametrize("more", [[], ["--plot", "fit.svg", "--plot-kind", "shepard"]])
def test_a_flag_of_the_map_is_not_ignored(more):
    assert "--plot-colour needs --plot" in embed("-", "--plot-colour", "pH", *more, input="", status=2).stderr
