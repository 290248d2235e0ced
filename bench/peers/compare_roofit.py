"""Times Sagitta against RooFit on the four-species model, with 500,000 events, on one core."""

import argparse
import gzip
import json
from pathlib import Path

import programs
from programs import CHECKOUT, HERE, Json, progress, run

ROOT_VERSION = "6.40"
REPEATS = 25


def best_level() -> str:
    """RooFit's fastest library here. Left to itself, it may load its generic one."""
    flags = Path("/proc/cpuinfo").read_text().split()
    return "avx512" if "avx512dq" in flags else "avx2" if "avx2" in flags else "generic"


def last_json(output: str) -> Json:
    result: Json = json.loads(output.strip().splitlines()[-1])
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "folder", type=programs.work_folder, help="for ROOT and the repeated events"
    )
    folder = parser.parse_args().folder
    model = programs.public_data("fits/b4-500k.toml")
    header, rows = gzip.decompress(model.with_name("b4.csv.gz").read_bytes()).split(b"\n", 1)
    (folder / "b4.csv").write_bytes(header + b"\n" + rows * REPEATS)
    (folder / "b4.txt").write_bytes(rows.replace(b",", b" ") * REPEATS)
    prefix = programs.conda_install(folder / "root-env", f"root_base={ROOT_VERSION}")
    run("go", "build", "-o", folder / "fittime", "./bench/peers/fittime", cwd=CHECKOUT)

    progress("fitting with RooFit, which takes about a minute")
    level = best_level()
    python = ("micromamba", "run", "-p", prefix, "python", "-B")
    theirs = last_json(run(*python, HERE / "roofit_fit.py", model, folder / "b4.txt", level).output)
    ours = run(folder / "fittime", model, folder / "b4.csv").json()

    print("| | NLL, ns an event | with gradient | fit with HESSE, s | calls | minimum |")
    print("|---|---|---|---|---|---|")
    for name, r in (f"RooFit {theirs['version']}, {level}", theirs), ("Sagitta", ours):
        gradient = f"{r['gradient_ns']:.1f}" if "gradient_ns" in r else ""
        cells = f"{r['nll_ns']:.1f} | {gradient} | {r['fit_s']:.2f} | {r['calls']} | {r['nll']:.3f}"
        print(f"| {name} | {cells} |")
    evaluation, fit = (theirs[key] / ours[key] for key in ("nll_ns", "fit_s"))
    print(f"| ratio | {evaluation:.1f} | | {fit:.1f} | | |")


if __name__ == "__main__":
    programs.run_main(main)
