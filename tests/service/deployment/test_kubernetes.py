import re
from pathlib import Path

import pytest

from proximap_service.settings import Settings
from tests.service.tools import package

MANIFEST = (Path(__file__).parents[3] / "deploy" / "kubernetes.yaml").read_text()


def validate(manifest):
    package("kubernetes_validate")
    import kubernetes_validate
    import yaml

    for resource in yaml.safe_load_all(manifest):
        kubernetes_validate.validate(resource, "1.33", strict=True)


def test_the_manifest_follows_the_schema():
    validate(MANIFEST)
    with pytest.raises(Exception, match="readOnlyRoot'"):
        validate(MANIFEST.replace("readOnlyRootFilesystem", "readOnlyRoot"))


def test_the_manifest_uses_real_settings():
    assert {name.lower() for name in re.findall(r"PROXIMAP_(\w+)", MANIFEST)} <= set(Settings.model_fields)
