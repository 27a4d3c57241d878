import pytest

from proximap_service.formats.result import with_implied
from tests.service.formats.writing import read

FRACTION = {"similarity": "complement", "similarity_max": 1}
PERCENT = {"similarity": "complement", "similarity_max": 100}


@pytest.mark.parametrize(
    ("name", "value", "implied"),
    [
        ("similarity", 0.9, FRACTION),
        ("cosineSimilarity", 0.9, FRACTION),
        ("Similarity (%)", 0.9, PERCENT),
        ("ANI", 98.7, PERCENT),
        ("percent_identity", 98.7, PERCENT),
        ("similarity", 7, {"similarity": "complement"}),
        ("Pearson r", -0.4, {"similarity": "correlation"}),
        ("dissimilarity", 0.9, {}),
        ("1-similarity", 0.9, {}),
        ("ANI distance", 0.9, {}),
        ("animals", 3, {}),
        *[
            (name, 0.9, {})
            for name in ("dis_similarity", "Dis-similarity", "non-similarity", "inverse similarity")
        ],
    ],
)
def test_the_name_of_the_values(name, value, implied):
    assert read(f"a,b,{name}\nx,y,{value}\nx,z,0.1\ny,z,0.2\n").implied == implied
    assert read(f"{name}\n{value}\n0.1\n0.2\n").implied == implied
    assert read(f"{name},x,y\ny,{value},\nz,0.1,0.2\n").implied == implied


@pytest.mark.parametrize(
    ("body", "implied"),
    [
        ("x,1,.9\ny,.9,1\nThis is a similarity matrix\n", FRACTION),
        ("#  Percent Identity  Matrix - created by Clustal2.1\nx 100.00 42.86\ny 42.86 100.00\n", PERCENT),
        ("Correlations\n\nx,1,.9\ny,.9,1\n", {"similarity": "correlation"}),
        ("Similarity matrix\n\nx,0,.9\ny,.9,0\n", {}),
        ("a,b,similarity\nx,x,0\nx,y,.9\n", {}),
        ("# distances from a similarity matrix\nx\ny,.9\nz,.1,.2\n", {}),
        ("Beta, derived from the Jaccard similarity matrix\nx\ny,.9\nz,.1,.2\n", {}),
        ("x\ny,.9\nz,.1,.2\nNote: the similarity matrix is in Table 3.\n", {}),
        ("Table 2. Jaccard similarity matrix of three sites\nx\ny,.9\nz,.1,.2\n", FRACTION),
        ("# made from ANI by a script\nx\ny,.9\nz,.1,.2\n", {}),
    ],
)
def test_captions_count_but_never_against_a_zero_diagonal(body, implied):
    assert read(body).implied == implied


def test_a_phylip_triangle_may_have_a_diagonal_of_similarities():
    data = read("3\na\t100.00\nb\t98.70\t100.00\nc\t95.80\t97.10\t100.00\n").data
    assert (data.labels, data.distances.lengths.tolist()) == (["a", "b", "c"], [1, 2, 3])


@pytest.mark.parametrize(
    ("given", "joined"),
    [
        ({}, PERCENT | {"symmetrize": True}),
        ({"similarity_max": 99}, {"similarity": "complement", "similarity_max": 99, "symmetrize": True}),
        ({"similarity": "none"}, {"similarity": "none", "symmetrize": True}),
        ({"triangle": "lower"}, PERCENT | {"triangle": "lower"}),
    ],
)
def test_the_callers_options_win(given, joined):
    assert with_implied(given, PERCENT | {"symmetrize": True}) == joined
