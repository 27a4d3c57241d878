"""Real sentences, from the installed packages' docstrings, and their embeddings by all-MiniLM-L6-v2."""

import ast
import re
import sysconfig
import tempfile
import warnings
from itertools import zip_longest
from pathlib import Path

import numpy as np
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import normalize

MODEL = "Xenova/all-MiniLM-L6-v2"
PROSE = re.compile(r"[A-Z][A-Za-z ,'()-]{30,200}\.")


def sentences(count):
    """Up to `count` different ones, from files in a random order."""
    files = sorted(
        {*Path(sysconfig.get_path("stdlib")).glob("*.py"), *Path(np.__file__).parents[1].rglob("*.py")}
    )
    found = {}
    for index in np.random.default_rng(0).permutation(len(files)):
        with warnings.catch_warnings(action="ignore"):
            try:
                nodes = ast.walk(ast.parse(files[index].read_bytes()))
            except SyntaxError:
                continue
        texts = (
            node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)
        )
        found |= dict.fromkeys(each for text in texts for each in PROSE.findall(" ".join(text.split())))
        if len(found) >= count:
            break
    return list(found)[:count]


def embeddings(count):
    """The mean of each sentence's token vectors, at length 1. They are kept in the temporary folder."""
    if (kept := Path(tempfile.gettempdir(), f"proximap-sentences-{count}.npy")).exists():
        return np.load(kept)
    from huggingface_hub import hf_hub_download
    from onnxruntime import InferenceSession
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json")).compile()
    model, texts, parts = InferenceSession(hf_hub_download(MODEL, "onnx/model.onnx")), sentences(count), []
    texts.sort(key=len)  # So that a batch needs little padding.
    for first in range(0, len(texts), 64):
        tokens = [list(tokenizer.encode(text).ids) for text in texts[first : first + 64]]
        ids = np.array(list(zip_longest(*tokens, fillvalue=0)), np.int64).T
        ids = ids[:, : (ids > 0).sum(axis=1).max()]
        mask = (ids > 0).astype(np.int64)  # The padding's id is 0.
        vectors = model.run(None, {"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * ids})[0]
        parts.append((vectors * mask[:, :, None]).sum(axis=1))
    points = np.random.default_rng(0).permutation(np.concatenate(parts)).astype(np.float32)
    np.save(kept, points := points / np.linalg.norm(points, axis=1, keepdims=True))
    return points


def topics(count):
    """Latent semantic vectors of 128 numbers, which are quick to make for very many sentences."""
    if not (kept := Path(tempfile.gettempdir(), f"proximap-topics-{count}.npy")).exists():
        words = TfidfVectorizer(min_df=3, sublinear_tf=True).fit_transform(sentences(count))
        vectors = TruncatedSVD(128, random_state=0).fit_transform(words[words.getnnz(axis=1) > 0])
        np.save(kept, normalize(vectors).astype(np.float32))
    return np.load(kept)
