"""Compares Sagitta with ACTS's whole chain on the same Fatras events, and prints Markdown tables.

Installs pyacts from PyPI in DIR, and leaves the events and all results there.
"""

import argparse
import json
import shutil
import statistics
from dataclasses import dataclass
from pathlib import Path

import programs
import tables

DETECTOR = programs.HERE / "fatras.toml"

ACTS_TUNES = {"stiff": "ACTS, seeds above 0.5 GeV", "soft": "ACTS, seeds above 0.15 GeV"}
DETECTORS = {"fatras.toml": str(DETECTOR), "trackml": "trackml"}

# The key in a validation, the heading, and the factor to the heading's unit.
PARAMETERS = (
    ("d0", "d0 (um)", 1e3),
    ("z0", "z0 (um)", 1e3),
    ("phi", "phi (mrad)", 1e3),
    ("eta", "eta (0.001)", 1e3),
    ("q_over_pt", "q/pT (1/TeV)", 1e3),
)


@dataclass(frozen=True)
class Entry:
    name: str
    results: Path
    time: str


class Comparison:
    def __init__(self, folder: Path, events: int, seed: int) -> None:
        self.python = programs.install_pyacts(folder)
        self.sagitta = programs.Sagitta(folder)
        self.sample = "--events", str(events), "--seed", str(seed)
        self.folder = folder / f"fatras-{events}-events-seed-{seed}"
        self.events = self.folder / "events"
        self.processor = ""

    def run_acts(self, output: Path, *options: str) -> Path:
        """Fills output, which appears only once it is whole, unless an earlier run did."""
        if not output.exists():
            programs.progress(f"running ACTS for {output}")
            partial = output.with_suffix(".partial")
            script = programs.HERE / "acts_chain.py"
            programs.run(self.python, "-B", script, partial, *self.sample, *options)
            partial.rename(output)
        return output

    def acts_entry(self, tune: str) -> Entry:
        results = self.run_acts(self.folder / f"acts-{tune}", "--tune", tune)
        ms = json.loads((results / "stages.json").read_text())
        stages = ", ".join(f"{stage} {time:,.0f}" for stage, time in ms.items())
        return Entry(ACTS_TUNES[tune], results, f"{sum(ms.values()):,.0f} ({stages})")

    def sagitta_entry(self, detector: str) -> Entry:
        programs.progress(f"running Sagitta with {detector}")
        results = self.folder / f"sagitta-{Path(detector).stem}"
        search = self.sagitta.search(
            results, "reconstruct", self.events, "--detector", DETECTORS[detector]
        )
        self.processor = search.processor
        return Entry(
            f"Sagitta, `{detector}`", results, f"{statistics.mean(search.compute_ms):,.0f}"
        )

    def validate(self, entry: Entry, *options: str) -> programs.Json:
        """Judges every entry in the true field, whatever field it assumed."""
        return self.sagitta.validate(self.events, entry.results, "--detector", DETECTOR, *options)


def print_finding(reports: dict[str, programs.Json]) -> None:
    header = ["", "Score", "Efficiency, pT > 1 GeV", "> 0.5 GeV", "> 0.15 GeV", "Fakes", "Clones"]
    rows = []
    for name, report in reports.items():
        stiff, medium, soft = (f"{e:.4f}" for e in programs.efficiencies(report))
        stiff += f" ({report['particles_found']:,} of {report['particles']:,})"
        rates = f"{report['fake_rate']:.2%}", f"{report['clone_rate']:.2%}"
        rows.append([name, f"{report['score']:.4f}", stiff, medium, soft, *rates])
    tables.print_markdown(header, rows)
    print(programs.rules(next(iter(reports.values()))), end="\n\n")


def print_fits(title: str, reports: dict[str, programs.Json]) -> None:
    def cell(report: programs.Json, key: str, factor: float) -> str:
        residual, pull = report["residuals"][key]["width"], report["pulls"][key]["width"]
        return f"{residual * factor:#.3g}".rstrip(".") + f" ({pull:.2f})"

    tables.print_markdown(
        [title, *(heading for _, heading, _ in PARAMETERS)],
        (
            [name, *(cell(report, key, factor) for key, _, factor in PARAMETERS)]
            for name, report in reports.items()
        ),
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/peers/chain", description=__doc__)
    parser.add_argument("folder", metavar="DIR", type=programs.work_folder)
    parser.add_argument("--events", type=programs.count, default=10, help="default 10")
    parser.add_argument("--seed", type=programs.count, default=1, help="default 1; tune on others")
    parser.add_argument(
        "--reuse", action="store_true", help="keep ACTS's tracks and times from an earlier run"
    )
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)

    comparison = Comparison(args.folder, args.events, args.seed)
    if not args.reuse and comparison.folder.exists():
        shutil.rmtree(comparison.folder)
    comparison.run_acts(comparison.events)
    entries = [*map(comparison.acts_entry, ACTS_TUNES), *map(comparison.sagitta_entry, DETECTORS)]

    reports = {entry.name: comparison.validate(entry) for entry in entries}
    central = {entry.name: comparison.validate(entry, "--eta-max", "1") for entry in entries}
    print_finding(reports)
    print("Resolutions above 1 GeV, with the pulls' widths in brackets:\n")
    print_fits("abs eta < 1", central)
    print_fits("abs eta < 4", reports)
    tables.print_markdown(["", "ms an event"], ([entry.name, entry.time] for entry in entries))
    print(
        f"Means of {args.events} events on one thread of {comparison.processor}. The pyacts",
        f"{programs.PYACTS_VERSION} wheel is built with assertions on, so a release build of ACTS",
        "should be faster." + (" ACTS's times may be an earlier run's." if args.reuse else ""),
    )


if __name__ == "__main__":
    programs.run_main(main)
