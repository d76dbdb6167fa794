"""Saves and loads fitted models as data alone. docs/files.md describes the format."""

import json
import math
import zipfile
from dataclasses import asdict
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from railfault import __version__, elm
from railfault._typing import Array, PathLike
from railfault.io._files import ReadError, reading, replacing
from railfault.pipelines import BogieClassifier, BogieFeatures, CatenaryClassifier
from railfault.pipelines._familiarity import Region

FORMAT, VERSION = "railfault-model", 1
MAX_BYTES = 2**30
_MAX_INDEX_BYTES = 2**26
_MAX_TRIAL_SAMPLES = 2**20
_INDEX = "model.json"
_CLASSES = {
    cls.__name__: cls
    for cls in [getattr(elm, name) for name in elm.__all__]
    + [BogieClassifier, BogieFeatures, CatenaryClassifier, Region, Pipeline]
}


def save(model: Any, path: PathLike) -> None:
    """Write a fitted railfault estimator, or a scikit-learn Pipeline of them, to `path`.

    The file appears whole or not at all. A generator given as `random_state` is saved as None.
    """
    members: dict[str, bytes] = {}
    tree = _encode(model, members)
    check_is_fitted(model)
    index = {"format": FORMAT, "version": VERSION, "written_by": __version__, "model": tree}
    members[_INDEX] = json.dumps(index, indent=1, allow_nan=False).encode()
    if (
        sum(map(len, members.values())) > MAX_BYTES - 2**20
        or len(members[_INDEX]) > _MAX_INDEX_BYTES
    ):
        raise ValueError(f"the model is over the format's limit of {MAX_BYTES:,} bytes")
    with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content)


def load(path: PathLike) -> Any:
    """Read a model written by `save`. Nothing in the file is run as code."""
    with reading(path, "a railfault model") as file:
        size = file.stat().st_size
        if size > MAX_BYTES:
            raise ReadError(f"it is oversized: a model has at most {MAX_BYTES:,} bytes")
        with zipfile.ZipFile(file) as archive:
            members = archive.infolist()
            packed = any(member.compress_type != zipfile.ZIP_STORED for member in members)
            if (
                packed
                or sum(m.file_size for m in members) > size
                or archive.getinfo(_INDEX).file_size > _MAX_INDEX_BYTES
            ):
                raise ReadError("it is compressed or oversized, so railfault.save did not write it")
            contents = {member.filename: archive.read(member) for member in members}
        index = json.loads(contents.pop(_INDEX))
        if index["format"] != FORMAT:
            raise ReadError("it is not a railfault model")
        if index["version"] != VERSION:
            raise ReadError(
                f"it has format version {index['version']!r}, and this release reads up to "
                f"{VERSION}; upgrade to a newer railfault"
            )
        model = _decode(index["model"], contents)
        _try_out(model)
        return model


def _encode(value: Any, members: dict[str, bytes]) -> Any:
    if isinstance(value, np.ndarray):
        if value.dtype.kind not in "fiubU":
            return {"objects": _encode(value.tolist(), members)}
        name, little = f"arrays/{len(members)}", value.dtype.newbyteorder("<")
        members[name] = value.astype(little).tobytes()
        return {"array": name, "dtype": little.str, "shape": value.shape}
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and not math.isfinite(value):
        return {"float": str(value)}
    if value is None or isinstance(value, (str, int, float)):
        return value
    if isinstance(value, (np.random.Generator, np.random.RandomState)):
        return None
    if isinstance(value, list):
        return [_encode(item, members) for item in value]
    if isinstance(value, tuple):
        return {"tuple": _encode(list(value), members)}
    if isinstance(value, dict):
        return {"dict": _encode([list(pair) for pair in value.items()], members)}
    if type(value) not in _CLASSES.values():
        raise TypeError(
            f"railfault.save cannot store a {type(value).__name__}, which is not one of its own "
            "estimators; save this model with joblib.dump"
        )
    params = asdict(value) if isinstance(value, Region) else value.get_params(deep=False)
    fitted = {name: item for name, item in vars(value).items() if _is_fitted_name(name)}
    return {
        "class": type(value).__name__,
        "params": {name: _encode(item, members) for name, item in params.items()},
        "fitted": {name: _encode(item, members) for name, item in fitted.items()},
    }


def _is_fitted_name(name: str) -> bool:
    return name.endswith("_") and not name.startswith("_")


def _decode(node: Any, contents: dict[str, bytes]) -> Any:
    match node:
        case list():
            return [_decode(item, contents) for item in node]
        case {"array": name, "dtype": str(dtype), "shape": shape} if (
            np.dtype(dtype).kind in "fiubU"
        ):
            return np.frombuffer(contents.pop(name), dtype).reshape(shape).copy()
        case {"objects": items}:
            return np.array(_decode(items, contents), object)
        case {"float": text}:
            return float(text)
        case {"tuple": items}:
            return tuple(_decode(items, contents))
        case {"dict": pairs}:
            return dict(_decode(pairs, contents))
        case {"class": name, "params": params, "fitted": fitted} if name in _CLASSES:
            # A Pipeline's memory is a folder of pickles, which a refit would run.
            known = {
                key: _decode(item, contents) for key, item in params.items() if key != "memory"
            }
            model = _CLASSES[name](**known)
            vars(model).update(
                {k: _decode(v, contents) for k, v in fitted.items() if _is_fitted_name(k)}
            )
            return model
        case dict():
            raise ReadError(f"it is damaged: its index has the unknown entry {str(node)[:60]}")
    return node


def _try_out(model: Any) -> None:
    """Checksums show damage in transit. This shows parts that do not fit together."""

    def trial(*shape: int) -> Array:
        return np.sin(np.arange(math.prod(shape)) ** 2.0).reshape(shape)

    check_is_fitted(model)
    if isinstance(model, Pipeline):
        for _, step in model.steps:
            if step not in (None, "passthrough"):
                _try_out(step)
    elif isinstance(model, CatenaryClassifier):
        model.defects(trial(32, 3), np.arange(32) * model.spacing_)
    elif isinstance(model, BogieFeatures):
        if model.n_channels_ * model.window_ <= _MAX_TRIAL_SAMPLES:
            model.transform(trial(1, model.n_channels_, model.window_), rpm=60)
    elif isinstance(model, BogieClassifier):
        _try_out(model.features_)
        _try_out(model.classifier_)
        for region in filter(None, model.regions_):
            region.distances(trial(1, len(region.center)), model.features_.group_sizes_)
    else:
        model._check_state()
