"""Times XGBoost and nested ifs on a table of PET features. Runs where xgboost is installed.

Arguments: MODEL.json LIBRARY.so DATA.csv SAGITTA.csv, of which the last has Sagitta's margins.
Prints a line of JSON.
"""

import ctypes
import json
import statistics
import sys
import time
from collections.abc import Callable

import numpy as np
import xgboost

SECONDS = 1.0


def ns_per_row(predict: Callable[[], object], rows: int) -> float:
    predict()
    times: list[int] = []
    while len(times) < 3 or sum(times) < SECONDS * 1e9:
        start = time.perf_counter_ns()
        predict()
        times.append(time.perf_counter_ns() - start)
    return statistics.median(times) / rows


def main() -> None:
    model, library, data, ours = sys.argv[1:]
    booster = xgboost.Booster({"nthread": 1}, model_file=model)
    columns = range(booster.num_features())
    rows = np.loadtxt(data, np.float32, delimiter=",", skiprows=1, usecols=columns)
    whole, by_c = rows.astype(np.int32), np.empty(len(rows), np.float32)
    nested = ctypes.CDLL(library).predict
    nested.argtypes = ctypes.c_void_p, ctypes.c_long, ctypes.c_void_p

    times = {
        "xgboost": ns_per_row(lambda: booster.inplace_predict(rows), len(rows)),
        "c": ns_per_row(lambda: nested(whole.ctypes.data, len(rows), by_c.ctypes.data), len(rows)),
    }
    by_xgboost = booster.inplace_predict(rows)
    by_sagitta = np.loadtxt(ours, np.float32, delimiter=",", skiprows=1, usecols=0)
    differ = int(np.count_nonzero((by_c != by_xgboost) | (by_sagitta != by_xgboost)))
    print(json.dumps({**times, "rows": len(rows), "differ": differ}))


if __name__ == "__main__":
    main()
