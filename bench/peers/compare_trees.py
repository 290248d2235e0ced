"""Times Sagitta, XGBoost and nested-if C on four models of a simulated PET stack, on one core."""

import argparse
import json
import statistics
from collections import defaultdict
from pathlib import Path

import nested_ifs
import programs
import tables
from programs import CHECKOUT, HERE, BenchError, Json, Sagitta, progress, run

XGBOOST_VERSION = "3.4.2"
SHAPES = ((20, 4), (100, 6), (140, 8), (220, 10))
ROWS = 100_000
# A power of two changes no path, but leaves thresholds that are not whole numbers.
FRACTION = 2**-10
ONE_CORE = ("--backend", "cpu", "--threads", "1")


def export(sagitta: Sagitta, folder: Path, photons: int, seed: int) -> Path:
    """Returns a table of one stack's singles under the fan beam."""
    table = folder / "stack0000.csv"
    if not table.exists():
        source = f"--stacks 1 --source beam --photons {photons} --seed {seed}"
        run(sagitta.program, "pet", "simulate", *source.split(), "-o", folder)
        inputs = "--steps", folder / "steps.csv", "--corrections", folder / "corrections.csv"
        beam = folder / "beam.hits"
        run(sagitta.program, "pet", "export", beam, *inputs, "--min-photons", "700", "-o", folder)
    return table


def write_rows(table: Path, whole: Path, fractional: Path) -> None:
    """Takes rows from all over the table, whose neighbours share a line of the beam."""
    rows = list(tables.read(table))
    names = list(rows[0])[:-2]
    stride = 104_729  # a prime
    picked = [rows[i * stride % len(rows)] for i in range(min(ROWS, len(rows)))]
    tables.write(whole, ",".join(names), ([row[name] for name in names] for row in picked))
    scaled = ([repr(float(row[name]) * FRACTION) for name in names] for row in picked)
    tables.write(fractional, ",".join(names), scaled)


def prepare(python: Path, training: Path, folder: Path, trees: int, depth: int) -> None:
    """Trains a model, and writes its fractional twin and its nested ifs."""
    if (folder / "nested.so").exists():
        return
    progress(f"training and compiling {trees}x{depth}")
    shape = "--trees", str(trees), "--depth", str(depth)
    run(python, "-B", CHECKOUT / "pet/train/train.py", training.parent, "-o", folder, *shape)
    model = json.loads((folder / "stack0000-x.json").read_text())
    (folder / "nested.c").write_text(nested_ifs.source(model))
    for tree in model["learner"]["gradient_booster"]["model"]["trees"]:
        for node, left in enumerate(tree["left_children"]):
            if left >= 0:
                tree["split_conditions"][node] *= FRACTION
    (folder / "fractional.json").write_text(json.dumps(model))
    flags = "-O2", "-march=native", "-shared", "-fPIC"
    run("gcc", *flags, folder / "nested.c", "-o", folder / "nested.so")


def bench(sagitta: Sagitta, model: Path, rows: Path, *settings: str) -> Json:
    done = run(
        "env", *settings, sagitta.program, "trees", "bench", model, rows, *ONE_CORE, "--json"
    )
    sagitta.cpu_shares.append(done.cpu_share)
    return done.json()


def spread(values: list[float]) -> str:
    return f"{statistics.median(values):.1f} ({min(values):.1f} to {max(values):.1f})"


def compare(sagitta: Sagitta, python: Path, folder: Path, rounds: int) -> list[list[str]]:
    """Returns a row of the table for each of Sagitta's levels."""
    model, rows = folder / "stack0000-x.json", folder.parent / "rows.csv"
    fractional = folder / "fractional.json", folder.parent / "fractional.csv"
    margins = folder / "margins.csv"
    run(sagitta.program, "trees", "predict", model, rows, *ONE_CORE, "-o", margins)
    levels: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for _ in range(rounds):
        script = HERE / "xgboost_trees.py"
        peers = run(python, "-B", script, model, folder / "nested.so", rows, margins).json()
        if peers["differ"]:
            raise BenchError(f"{model}: the three disagree on {peers['differ']} rows")
        for settings in (), ("SAGITTA_CPU=avx2",):
            ours = bench(sagitta, model, rows, *settings)
            times = levels[ours["device"]["level"]]
            times["sagitta"].append(ours["ns_per_row"])
            times["fractional"].append(bench(sagitta, *fractional, *settings)["ns_per_row"])
            times["single"].append(ours["single_row_ns"])
            for peer in "xgboost", "c":
                times[peer].append(peers[peer])
                times[f"over {peer}"].append(peers[peer] / ours["ns_per_row"])
            if ours["device"]["level"] != "avx512":
                break

    def cells(times: dict[str, list[float]]) -> list[str]:
        ns = {name: f"{statistics.median(values):,.0f}" for name, values in times.items()}
        ratios = spread(times["over xgboost"]), spread(times["over c"])
        return [ns["xgboost"], ns["c"], ns["sagitta"], *ratios, ns["fractional"], ns["single"]]

    return [[folder.name, level, *cells(times)] for level, times in levels.items()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=programs.work_folder, help="for XGBoost, singles and models")
    parser.add_argument("--rounds", type=programs.count, default=5, help="runs of each (default 5)")
    programs.add_sagitta_option(parser)
    args = parser.parse_args()
    folder = args.folder
    sagitta = Sagitta(folder, args.sagitta)
    packages = f"py-xgboost={XGBOOST_VERSION}=cpu*", "pandas"
    python = programs.conda_install(folder / "xgboost-env", *packages) / "bin/python"
    training = export(sagitta, folder / "train", 500_000, seed=1)
    test = export(sagitta, folder / "test", 150_000, seed=2)
    write_rows(test, folder / "rows.csv", folder / "fractional.csv")
    for trees, depth in SHAPES:
        prepare(python, training, folder / f"{trees}x{depth}", trees, depth)

    rows = []
    for trees, depth in SHAPES:
        progress(f"timing {trees}x{depth}")
        rows += compare(sagitta, python, folder / f"{trees}x{depth}", args.rounds)
    print("Times are ns a row. All three gave the same bits on every row.\n")
    header = "Model", "Level", "XGBoost", "Nested ifs", "Sagitta"
    ratios = "XGBoost / Sagitta", "Ifs / Sagitta"
    tables.print_markdown((*header, *ratios, "Fractional thresholds", "Single rows"), rows)
    sagitta.warn_if_starved()


if __name__ == "__main__":
    programs.run_main(main)
