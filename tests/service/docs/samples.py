"""The files that the docs' examples name, made up."""

import gzip
import io

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from tests.pages import examples_of
from tests.service.formats.saving import artifact, frame_as, hdf5_biom


def samples(cities):
    """Each file's content, by its name."""
    random = np.random.default_rng(0)
    names, ph = [f"s{number}" for number in range(18)], random.uniform(4, 8, 18)
    taxa = [f"taxon{number}" for number in range(12)]
    counts = 1 + random.poisson(20 * np.exp(-((ph[:, None] - random.uniform(4, 8, 12)) ** 2)))
    table = pd.DataFrame(counts, names, taxa)
    metadata = pd.DataFrame({"body-site": ["gut", "palm", "tongue"] * 6, "pH": ph}, names)
    places = pd.DataFrame(random.uniform(0, 50, (18, 2)), names, ["east", "north"])
    square = pd.DataFrame(cdist(places, places), names, names)
    pairs = square.stack().rename_axis(["from", "to"]).rename("distance").reset_index().query("`from` < to")
    panel = pd.concat(
        pairs.assign(judge=judge, distance=pairs.distance * random.uniform(0.9, 1.1, len(pairs)))
        for judge in ("Ann", "Bo", "Cy")
    )
    roads, features = pairs.query("distance < 30"), table.assign(species=["a", "b"] * 9)
    miles = pd.DataFrame([np.add(cities["distances"][5], 40)], ["Reims"], cities["labels"])
    np.savez(digits := io.BytesIO(), points=counts, groups=metadata["body-site"].tolist())
    labelled = {
        ("counts.tsv", "dune.csv", "all.csv"): table,
        ("items.csv",): table[:15],
        ("arrivals.csv", "new_rows.csv"): table[15:] + 1,
        ("table.csv",): features,
        ("iris.csv",): features.rename(columns={"species": "Species"}),
        ("metadata.tsv",): metadata,
        ("meadows.csv",): metadata.set_axis(["Management", "A1"], axis=1),
        ("distances.csv",): square,
        ("surveyed.csv",): places[:4],
        ("new.csv",): miles,
    }
    lists = {"ranges.csv": pairs, "panel.csv": panel, "links.csv": roads[["from", "to"]]}
    return {
        **{
            name: frame.to_csv(sep="\t" if name.endswith(".tsv") else ",").encode()
            for same, frame in labelled.items()
            for name in same
        },
        **{name: frame.to_csv(index=False).encode() for name, frame in lists.items()},
        "known.csv": examples_of("docs/guides/distances.md", "csv")[0].encode(),
        "big.dist.gz": gzip.compress(square.to_csv(sep="\t").encode()),
        "digits.npz": digits.getvalue(),
        "soil.xlsx": frame_as("xlsx", metadata),
        "feature-table.qza": artifact(
            "FeatureTable[Frequency]", "feature-table.biom", hdf5_biom(counts, names, taxa)
        ),
    }
