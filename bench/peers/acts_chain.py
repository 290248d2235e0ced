"""Simulates events with Fatras, then exports them or reconstructs them with ACTS. Needs pyacts."""

import argparse
import json
import tempfile
from pathlib import Path

import acts.examples

import acts_results
import acts_simulation
import acts_tracking
import collisions
import trackml_export


def run(raw: Path, output: Path, events: int, seed: int, tune: str | None) -> None:
    for event in range(events):
        collisions.write(raw, event, seed)
    apparatus = acts_simulation.Apparatus(raw)
    sequence = acts.examples.Sequencer(
        events=events,
        numThreads=1,
        trackFpes=False,
        outputDir=str(raw),
        logLevel=acts_simulation.QUIET,
    )
    # Simulating again for each tune is quicker than reading the files back, and keeps the hit ids.
    acts_simulation.add(sequence, apparatus, raw, seed)
    if tune is None:
        acts_simulation.add_writers(sequence, raw)
        sequence.run()
        for event in range(events):
            trackml_export.export(raw, output, event)
        return
    chain = acts_tracking.Chain(sequence, apparatus, acts_tracking.TUNES[tune])
    writer = acts_results.Writer(acts_tracking.TRACKS, output)
    sequence.addAlgorithm(writer)
    sequence.run()
    (output / "stages.json").write_text(json.dumps(chain.mean_ms(events)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("--events", type=int, required=True)
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--tune", choices=acts_tracking.TUNES, help="write tracks, not events")
    args = parser.parse_args()
    args.output.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as raw:
        run(Path(raw), args.output, args.events, args.seed, args.tune)


if __name__ == "__main__":
    main()
