"""Train a tiny model of each kind, and save it with its library's own answers.

    python make_models.py xgboost|lightgbm FOLDER [SCALE]

This writes FOLDER/LIBRARY-VERSION.tar.gz for the installed version. A SCALE above 1 gives larger
models and more rows, which `go test ./trees -archives FOLDER` checks.

The archive has the models, rows.csv, and cases.json, which gives each model's margins and
predictions for ranges of rounds, or else a word that its refusal must have. frame.csv has the first
rows by their categories' values, and so has frame.parquet but for the particle's code.
"""

import io
import json
import pickle
import sys
import tarfile
import tempfile
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

if TYPE_CHECKING:
    from lightgbm import Dataset

Params = dict[str, Any]

NAMES = ["p T", "pt", "Pt", "particle", "pdg"]
PARTICLES = ["electron", "muon, prompt", "pion"]
PDG = [-11, *range(11, 401, 10)]


class Sample:
    """Three numbers on a coarse grid, so that rows meet thresholds, and two categories."""

    def __init__(self, seed: int, n: int) -> None:
        rng = np.random.default_rng(seed)
        numbers = np.round(rng.normal(size=(n, 3)) * 4) / 4
        self.x = np.c_[numbers, rng.integers(0, len(PARTICLES), n), rng.integers(0, len(PDG), n)]
        a, b, c, particle, pdg = self.x.T
        self.y = a - b * c + (b == 0) + (particle == 1) + 2 * (pdg % 3 == 0) + rng.normal(size=n)
        self.x[rng.random(self.x.shape) < [0.15, 0, 0.1, 0.1, 0.1]] = np.nan

    def labels(self, kind: str) -> np.ndarray:
        y = self.y
        return {
            "real": y,
            "positive": np.exp(y / 3),
            "binary": y > 1.5,
            "unit": 1 / (1 + np.exp(-y)),
            "classes": np.digitize(y, [0, 1]),
            "targets": np.c_[y, 3 - y * y],
            "flags": np.c_[y > 0, y > 2],
        }[kind]

    def frame(self) -> pd.DataFrame:
        frame = pd.DataFrame(self.x, columns=NAMES)
        for name, values in (("particle", PARTICLES), ("pdg", PDG)):
            codes = frame[name].fillna(-1).astype(int)
            known = pd.Index(values, dtype=object if name == "particle" else int)
            frame[name] = pd.Categorical.from_codes(codes, known)
        return frame


class Archive:
    def __init__(self, scale: int) -> None:
        self.rounds, self.depth = 3 * scale, 3 + scale // 3
        self.train, self.test = Sample(1, 600 * scale), Sample(2, 16 * scale**2)
        odd = [np.nan, 0, 1e-36, -0.5, -1, 1.5, 33, 64, 2**24, 3e9, np.inf, -np.inf]
        self.rows = np.r_[self.test.x, np.outer(odd, np.ones(len(NAMES)))]
        self.cases: list[Params] = []
        self.files = {
            "rows.csv": pd.DataFrame(self.rows, columns=NAMES).to_csv(index=False).encode(),
            "frame.csv": self.test.frame().to_csv(index=False).encode(),
            "frame.parquet": self.test.frame().assign(particle=self.test.x[:, 3]).to_parquet(),
        }

    def refuse(self, name: str, content: bytes, word: str) -> None:
        self.files[name] = content
        self.cases.append({"files": [name], "refusal": word})

    def write(self, path: Path) -> None:
        self.files["cases.json"] = json.dumps(self.cases, separators=(",", ":")).encode()
        with tarfile.open(path, "w:gz") as out:
            for name, content in self.files.items():
                entry = tarfile.TarInfo(name)
                entry.size = len(content)
                out.addfile(entry, io.BytesIO(content))


def answer(begin: int, end: int, raw: np.ndarray, pred: np.ndarray) -> Params:
    def shortest(values: np.ndarray) -> list[float]:
        return [float(str(x)) for x in values.ravel()]

    return {"begin": begin, "end": end, "raw": shortest(raw), "pred": shortest(pred)}


def xgboost_kinds(version: tuple[int, ...]) -> list[tuple[str, str, Params]]:
    """List each model's name, labels and parameters."""
    objectives = {
        "real": "reg:squarederror reg:pseudohubererror reg:absoluteerror",
        "positive": "reg:squaredlogerror count:poisson reg:gamma reg:tweedie survival:cox "
        "survival:aft",
        "unit": "reg:logistic",
        "binary": "binary:logistic binary:logitraw binary:hinge rank:pairwise rank:ndcg rank:map",
    }
    kinds = [
        (name.replace(":", "-"), labels, {"objective": name})
        for labels, names in objectives.items()
        for name in names.split()
    ]
    logistic: Params = {"objective": "binary:logistic"}
    classes: Params = {"objective": "multi:softprob", "num_class": 3}
    vector = {"multi_strategy": "multi_output_tree"}
    quantiles = {"objective": "reg:quantileerror", "quantile_alpha": [0.49, 0.5, 0.51], "eta": 1}
    dart = {"booster": "dart", "rate_drop": 0.5, "one_drop": 1}
    later = [
        ((1, 7), "softprob", "classes", classes),
        ((1, 7), "softmax", "classes", classes | {"objective": "multi:softmax"}),
        ((1, 7), "targets", "targets", {}),
        ((1, 7), "flags", "flags", logistic),
        ((1, 7), "forest", "classes", classes | {"num_parallel_tree": 2, "subsample": 0.5}),
        ((1, 7), "dart", "binary", logistic | dart),
        ((1, 7), "dart-classes", "classes", classes | dart),
        ((1, 7), "pruned", "real", {"tree_method": "exact", "gamma": 60}),
        ((1, 7), "one-leaf", "real", {"gamma": 1e9}),
        ((1, 7), "no-trees", "binary", logistic),
        ((1, 7), "no-trees-given-base", "binary", logistic | {"base_score": 0.3}),
        ((1, 7), "tiny-base", "binary", logistic | {"base_score": 1e-7}),
        ((1, 7), "logf", "binary", logistic | {"base_score": 0.4303}),
        ((1, 7), "stopped", "real", {"eta": 1.7}),
        ((1, 7), "categories-one-hot", "real", {"max_cat_to_onehot": 64}),
        ((1, 7), "categories-partition", "real", {"max_cat_to_onehot": 1}),
        ((1, 7), "frame", "real", {}),
        ((2, 0), "quantiles", "real", quantiles),
        ((2, 0), "vector", "targets", vector),
        ((2, 0), "vector-classes", "classes", classes | vector),
        ((3, 3), "categories-vector", "targets", vector),
        ((3, 3), "expectile", "real", {"objective": "reg:expectileerror", "expectile_alpha": 0.3}),
    ]
    return kinds + [(name, labels, p) for since, name, labels, p in later if version >= since]


def add_xgboost(archive: Archive) -> str:
    import xgboost as xgb

    version = tuple(int(part) for part in xgb.__version__.split(".")[:2])
    common = {"nthread": 1, "max_depth": archive.depth, "tree_method": "hist", "verbosity": 0}

    def matrix(name: str, sample: Sample, x: np.ndarray, labels: str) -> xgb.DMatrix:
        types = list("qqqcc") if name.startswith("categories") else None
        data = sample.frame() if name == "frame" else x
        m = xgb.DMatrix(data, feature_types=types, enable_categorical=True)
        if labels:
            y = sample.labels(labels)
            m.set_info(label=y, group=[20] * (len(x) // 20) if name.startswith("rank") else None)
            if name == "survival-aft":
                m.set_info(label_lower_bound=y, label_upper_bound=y)
        return m

    # A DMatrix refuses infinities, and the greatest float32 takes the same branches.
    largest = np.finfo(np.float32).max
    rows = np.clip(archive.rows, -largest, largest)
    for name, labels, params in xgboost_kinds(version):
        train = matrix(name, archive.train, archive.train.x, labels)
        rounds = 0 if name.startswith("no-trees") else archive.rounds
        stopping: Params = {}
        if name == "stopped":
            watched = [(matrix(name, archive.test, archive.test.x, labels), "test")]
            rounds, stopping = 50, {"evals": watched, "early_stopping_rounds": 2}
        trained = xgb.train(common | params, train, rounds, verbose_eval=False, **stopping)
        both = name.startswith(("categories", "dart", "frame", "pruned", "vector", "no-trees"))
        files = [f"{name}.json", f"{name}.ubj"][: 1 + both]
        for file in files:
            archive.files[file] = bytes(trained.save_raw(file.split(".")[1]))
        model = xgb.Booster({"nthread": 1}, model_file=bytearray(archive.files[files[0]]))
        rounds = model.num_boosted_rounds()
        ranges = [(0, rounds)]
        if name in ("dart", "forest", "targets", "vector", "stopped"):
            ranges += [(0, 1), (1, rounds)]
        answers = []
        for span in ranges:
            raw, pred = (
                model.predict(matrix(name, archive.test, rows, ""), margin, iteration_range=span)
                for margin in (True, False)
            )
            answers.append(answer(*span, raw, pred))
        best = trained.best_iteration + 1 if name == "stopped" else 0
        archive.cases.append({"files": files, "best": best, "answers": answers})

    train = xgb.DMatrix(archive.train.x, archive.train.y)
    linear = xgb.train({"booster": "gblinear", "nthread": 1}, train, 1)
    archive.refuse("linear.json", bytes(linear.save_raw("json")), "gblinear")
    model = xgb.train(common | {"max_depth": 1}, train, 1)
    archive.refuse("model.pickle", pickle.dumps(model), "pickle")
    archive.refuse("snapshot.ubj", bytes(model.__getstate__()["handle"]), "snapshot")
    archive.refuse("config.json", model.save_config().encode(), "save_config")
    for kind in ("text", "json"):
        with tempfile.TemporaryDirectory() as folder:
            model.dump_model(f"{folder}/dump", dump_format=kind)
            archive.refuse(f"dump.{kind}", Path(folder, "dump").read_bytes(), "dump_model")
    if version < (3, 1):
        archive.refuse("old.bin", bytes(model.save_raw("deprecated")), "old binary")
    if version >= (3, 3):
        several = {"objective": "reg:expectileerror", "expectile_alpha": [0.3, 0.7]}
        model = xgb.train(common | several, train, 1)
        archive.refuse("expectiles.json", bytes(model.save_raw("json")), "several expectiles")
    return str(xgb.__version__)


def lightgbm_kinds() -> list[tuple[str, str, Params]]:
    objectives = {
        "real": "regression regression_l1 huber fair quantile mape",
        "positive": "poisson gamma tweedie",
        "unit": "cross_entropy cross_entropy_lambda",
        "binary": "binary lambdarank rank_xendcg",
    }
    kinds = [(o, labels, {"objective": o}) for labels, n in objectives.items() for o in n.split()]
    classes: Params = {"objective": "multiclass", "num_class": 3}
    forest = {"boosting": "rf", "bagging_freq": 1, "bagging_fraction": 0.5}
    roots = [
        (f"sqrt-{name}", "real", {"objective": name, "reg_sqrt": True})
        for name in objectives["real"].split()
    ]

    def squares(margin: np.ndarray, data: "Dataset") -> tuple[np.ndarray, np.ndarray]:
        return margin - data.get_label(), np.ones_like(margin)

    return [
        *kinds,
        *roots,
        ("sigmoid", "binary", {"objective": "binary", "sigmoid": 0.7}),
        ("multiclass", "classes", classes),
        ("multiclassova", "classes", classes | {"objective": "multiclassova", "sigmoid": 1.5}),
        ("custom", "real", {"objective": squares}),
        ("dart", "real", {"boosting": "dart", "drop_rate": 0.5, "skip_drop": 0}),
        ("goss", "real", {"data_sample_strategy": "goss", "learning_rate": 0.6}),
        ("forest", "real", forest),
        ("forest-classes", "classes", classes | forest),
        ("missing-zero", "real", {"zero_as_missing": True}),
        ("missing-none", "real", {"use_missing": False}),
        ("one-leaf", "real", {"min_gain_to_split": 1e9}),
        ("no-trees", "binary", {"objective": "binary"}),
        ("categories-one-hot", "real", {"max_cat_to_onehot": 64}),
        ("categories-partition", "real", {"max_cat_to_onehot": 1}),
        ("frame", "real", {}),
    ]


def add_lightgbm(archive: Archive) -> str:
    import lightgbm as lgb

    common = {"num_threads": 1, "verbose": -1, "num_leaves": 2**archive.depth}
    common |= {"min_data_in_leaf": 5, "min_data_per_group": 5, "cat_smooth": 1}
    x, y = archive.train.x, archive.train.y
    for name, labels, params in lightgbm_kinds():
        train = lgb.Dataset(
            archive.train.frame() if name == "frame" else x,
            archive.train.labels(labels),
            group=[20] * (len(x) // 20) if "rank" in name else None,
            categorical_feature=[3, 4] if name.startswith("categories") else "auto",
        )
        if name == "no-trees":
            trained = lgb.Booster(common | params, train)
        else:
            trained = lgb.train(common | params, train, archive.rounds)
        text = trained.model_to_string()
        archive.files[f"{name}.txt"] = text.encode()
        model = lgb.Booster(model_str=text)
        rounds = model.current_iteration()
        rows = archive.test.frame() if name == "frame" else archive.rows
        answers = []
        for begin in (0, 1) if name.startswith(("forest", "dart")) else (0,):
            raw, pred = (model.predict(rows, begin, raw_score=raw) for raw in (True, False))
            answers.append(answer(begin, rounds, raw, pred))
        archive.cases.append({"files": [f"{name}.txt"], "answers": answers})

    linear = lgb.train(common | {"linear_tree": True}, lgb.Dataset(x, y), 2)
    archive.refuse("linear.txt", linear.model_to_string().encode(), "linear_tree")
    model = lgb.train(common | {"num_leaves": 2}, lgb.Dataset(x, y), 1)
    archive.refuse("dump.json", json.dumps(model.dump_model()).encode(), "dump_model")
    ordered = archive.train.frame()
    ordered["pdg"] = ordered["pdg"].cat.as_ordered()
    model = lgb.train(common, lgb.Dataset(ordered, y), 1)
    archive.refuse("ordered.txt", model.model_to_string().encode(), "by their codes")
    return str(lgb.__version__)


def main() -> None:
    warnings.simplefilter("ignore")
    library, folder, *scale = sys.argv[1:]
    archive = Archive(int(scale[0]) if scale else 1)
    version = {"xgboost": add_xgboost, "lightgbm": add_lightgbm}[library](archive)
    archive.write(Path(folder, f"{library}-{version}.tar.gz"))


if __name__ == "__main__":
    main()
