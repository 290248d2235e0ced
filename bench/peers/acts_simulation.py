"""Sets up Fatras and digitisation on ACTS's Generic detector."""

import json
from pathlib import Path

import acts
import acts.examples
import acts.examples.json

import solenoid

QUIET = acts.logging.ERROR

# The resolutions of TrackML's hits in mm, across and along a module, for each set of volumes.
RESOLUTIONS = {
    (8,): (0.011, 0.007),
    (7, 9): (0.0135, 0.009),
    (13,): (0.022, 0.26),
    (12, 14): (0.02, 0.3),
    (16, 17, 18): (0.03, 3.0),
}


class Apparatus:
    """The detector, in TrackML's field."""

    def __init__(self, folder: Path) -> None:
        # The geometry points into the detector, which must outlive it.
        self.detector = acts.examples.GenericDetector(logLevel=QUIET)
        self.geometry = self.detector.trackingGeometry()
        solenoid.write_map(folder / "field.txt")
        self.field = acts.MagneticFieldMapXyz(str(folder / "field.txt"))


def write_smearing(path: Path) -> None:
    """Writes Gaussian errors, in the only form that pyacts takes them."""
    entries = []
    for volumes, sigmas in RESOLUTIONS.items():
        smearing = [
            {"index": axis, "type": "Gauss", "mean": 0.0, "stddev": sigma}
            for axis, sigma in enumerate(sigmas)
        ]
        entries += [{"volume": volume, "value": {"smearing": smearing}} for volume in volumes]
    header = {"format-version": 0, "value-identifier": "digitization-configuration"}
    path.write_text(json.dumps({"acts-geometry-hierarchy-map": header, "entries": entries}))


def add(sequence: acts.examples.Sequencer, apparatus: Apparatus, folder: Path, seed: int) -> None:
    """Simulates the generated particles in folder. The same seed gives the same hits."""
    examples = acts.examples
    # ACTS adds the event number to the seed, so near seeds would share their random numbers.
    random_numbers = examples.RandomNumbers(seed=seed * 1_000_003)
    smearing = folder / "smearing.json"
    write_smearing(smearing)

    sequence.addReader(
        examples.CsvParticleReader(
            level=QUIET, inputDir=str(folder), inputStem="generated", outputParticles="generated"
        )
    )
    sequence.addAlgorithm(
        examples.FatrasSimulation(
            level=QUIET,
            inputParticles="generated",
            outputParticles="simulated",
            outputSimHits="simhits",
            trackingGeometry=apparatus.geometry,
            magneticField=apparatus.field,
            randomNumbers=random_numbers,
            pMin=0.05,
        )
    )
    sequence.addAlgorithm(
        examples.DigitizationAlgorithm(
            level=QUIET,
            digitizationConfigs=examples.json.readDigiConfigFromJson(str(smearing)),
            surfaceByIdentifier=apparatus.geometry.geoIdSurfaceMap(),
            randomNumbers=random_numbers,
            # A merged measurement would have no single true particle.
            doMerge=False,
        )
    )


def add_writers(sequence: acts.examples.Sequencer, folder: Path) -> None:
    """Writes the particles, hits and measurements in ACTS's own layout."""
    examples = acts.examples
    output = {"level": QUIET, "outputDir": str(folder)}
    for writer in (
        examples.CsvParticleWriter(inputParticles="simulated", outputStem="simulated", **output),
        examples.CsvSimHitWriter(inputSimHits="simhits", outputStem="simhits", **output),
        examples.CsvMeasurementWriter(
            inputMeasurements="measurements",
            inputClusters="clusters",
            inputMeasurementSimHitsMap="measurement_simhits_map",
            **output,
        ),
    ):
        sequence.addWriter(writer)
