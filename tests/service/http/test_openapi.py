import json
import re
from dataclasses import fields
from pathlib import Path

import jsonschema_rs
import pytest
from click.testing import CliRunner

from proximap import Options
from proximap_service.cli.commands import main

TEXT = (Path(__file__).parents[3] / "openapi" / "openapi.json").read_text()
DOCUMENT = json.loads(TEXT)
SCHEMAS = DOCUMENT["components"]["schemas"]
OPERATIONS = [(path, operation) for path, item in DOCUMENT["paths"].items() for operation in item.values()]


def json_part(declared):
    return declared["content"]["application/json"]


def validate(instance, schema):
    jsonschema_rs.validate(schema | {"components": DOCUMENT["components"]}, instance)


def test_the_committed_document_is_current(client):
    assert CliRunner().invoke(main, ["openapi"]).stdout == TEXT, "Run `make derived`."
    assert client.get("/openapi.json").json() == DOCUMENT


def test_every_reference_resolves_and_every_schema_is_used():
    assert set(re.findall(r"#/components/schemas/([\w-]+)", TEXT)) == set(SCHEMAS)


def test_nothing_in_it_is_known_to_break_a_generator():
    assert "itemSchema" not in TEXT
    assert "identifier" in DOCUMENT["info"]["license"]
    assert TEXT.count('"type": "number"') == TEXT.count('"format": "double"')
    assert "prefixItems" not in TEXT
    assert '"default"' not in json.dumps(SCHEMAS)
    for _, operation in OPERATIONS:
        assert re.fullmatch(r"[a-z]+(_[a-z]+){1,3}", operation["operationId"])
        (success,) = [each for status, each in operation["responses"].items() if status < "300"]
        if "application/json" in success.get("content", {}):
            assert list(success["content"]) == ["application/json"]
            assert json_part(success)["schema"].keys() == {"$ref"}


def test_every_error_is_declared_as_a_problem_document():
    for path, operation in OPERATIONS:
        errors = {status: each for status, each in operation["responses"].items() if status >= "400"}
        assert all(list(each["content"]) == ["application/problem+json"] for each in errors.values())
        assert not path.startswith("/v1") or ("401" in errors and {"bearer": []} in operation["security"])


def test_each_option_is_in_the_body_and_in_the_query_string():
    names = {option.name for option in fields(Options)}
    assert names <= SCHEMAS["EmbeddingRequest"]["properties"].keys()
    for path in ("/v1/embeddings", "/v1/jobs"):
        assert names | {"input"} <= {each["name"] for each in DOCUMENT["paths"][path]["post"]["parameters"]}


@pytest.mark.parametrize(
    ("path", "operation"),
    [pytest.param(path, each, id=path) for path, each in OPERATIONS if "requestBody" in each],
)
def test_each_example_and_its_reply_match_the_document(client, path, operation):
    request = json_part(operation["requestBody"])
    assert request["examples"]
    for example in request["examples"].values():
        validate(example["value"], request["schema"])
        response = client.post(path, json=example["value"])
        assert response.is_success, response.text
        validate(response.json(), json_part(operation["responses"][str(response.status_code)])["schema"])


@pytest.mark.parametrize("method", ["auto", "classical", "geometric", "smacof"])
def test_a_client_may_send_every_default_and_null_for_the_rest(client, cities, method):
    properties = SCHEMAS["EmbeddingRequest"]["properties"]
    told = {name: re.search("Default: `(.*)`", each["description"]) for name, each in properties.items()}
    body = (
        {name: found and json.loads(found[1]) for name, found in told.items()} | cities | {"method": method}
    )
    assert body["dimensions"] == 2
    validate(body, SCHEMAS["EmbeddingRequest"])
    assert client.post("/v1/embeddings", json=body).status_code == 200


def test_the_docs_page_loads_only_from_the_service(client):
    assets = re.findall(r'(?:src|href)="([^"]+)"', client.get("/docs").text)
    assert len(assets) >= 2
    for asset in assets:
        assert re.match(r"/\w", asset)
        assert client.get(asset).status_code == 200
