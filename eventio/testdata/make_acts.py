"""Has ACTS write two events of two muons into acts/, as CSV and as Parquet. Needs pyacts 48.1."""

import json
import shutil
import tempfile
from pathlib import Path

import acts
import acts.arrow
import acts.examples
import acts.examples.arrow
import acts.examples.json

OUTPUT = Path(__file__).parent / "acts"
QUIET = {"level": acts.logging.ERROR}
EVENTS = 2
VOLUMES = (7, 8, 9, 12, 13, 14, 16, 17, 18)
HEADER = (
    "particle_id_pv,particle_id_sv,particle_id_part,particle_id_gen,particle_id_subpart,"
    "particle_type,process,vx,vy,vz,vt,px,py,pz,m,q\n"
)


def write_inputs(folder: Path) -> None:
    for event in range(EVENTS):
        muons = (
            f"1,0,1,0,0,13,0,0,0,5,0,{3 + event},1,1,0.10566,-1\n"
            f"1,0,2,0,0,-13,0,0,0,5,0,-2,{-2 - event},-1.5,0.10566,1\n"
        )
        (folder / f"event{event:09d}-generated.csv").write_text(HEADER + muons)
    smearing = [{"index": axis, "type": "Gauss", "mean": 0.0, "stddev": 0.01} for axis in (0, 1)]
    config = {
        "acts-geometry-hierarchy-map": {
            "format-version": 0,
            "value-identifier": "digitization-configuration",
        },
        "entries": [{"volume": volume, "value": {"smearing": smearing}} for volume in VOLUMES],
    }
    (folder / "smearing.json").write_text(json.dumps(config))


def simulate(sequence: acts.examples.Sequencer, geometry: object, folder: Path) -> None:
    examples = acts.examples
    random_numbers = examples.RandomNumbers(seed=1)
    sequence.addReader(
        examples.CsvParticleReader(
            inputDir=str(folder), inputStem="generated", outputParticles="generated", **QUIET
        )
    )
    for algorithm in (
        examples.FatrasSimulation(
            inputParticles="generated",
            outputParticles="simulated",
            outputSimHits="simhits",
            trackingGeometry=geometry,
            magneticField=acts.ConstantBField(acts.Vector3(0, 0, 2 * acts.UnitConstants.T)),
            randomNumbers=random_numbers,
            **QUIET,
        ),
        examples.DigitizationAlgorithm(
            digitizationConfigs=examples.json.readDigiConfigFromJson(str(folder / "smearing.json")),
            surfaceByIdentifier=acts.TrackingGeometry.geoIdSurfaceMap(geometry),
            randomNumbers=random_numbers,
            **QUIET,
        ),
        examples.SpacePointMaker(
            inputMeasurements="measurement_subset",
            outputSpacePoints="points",
            trackingGeometry=geometry,
            geometrySelection=[acts.GeometryIdentifier(volume=volume) for volume in VOLUMES],
            **QUIET,
        ),
    ):
        sequence.addAlgorithm(algorithm)


def write_csv(sequence: acts.examples.Sequencer) -> None:
    examples = acts.examples
    output = {"outputDir": str(OUTPUT), **QUIET}
    for writer in (
        examples.CsvParticleWriter(
            inputParticles="simulated", outputStem="particles_simulated", **output
        ),
        examples.CsvSimHitWriter(inputSimHits="simhits", outputStem="hits", **output),
        examples.CsvMeasurementWriter(
            inputMeasurements="measurements",
            inputClusters="clusters",
            inputMeasurementSimHitsMap="measurement_simhits_map",
            **output,
        ),
        examples.CsvSpacePointWriter(inputSpacePoints="points", **output),
    ):
        sequence.addWriter(writer)


def write_parquet(sequence: acts.examples.Sequencer) -> None:
    """Writes the layout of ColliderML."""
    arrow = acts.examples.arrow
    for converter in (
        arrow.ArrowParticleOutputConverter(
            inputParticles="simulated", outputTable="particle_table", **QUIET
        ),
        arrow.ArrowSimHitOutputConverter(
            inputSimHits="simhits",
            inputParticles="simulated",
            inputClusters="clusters",
            inputSimHitMeasurementsMap="simhit_measurements_map",
            outputTable="hit_table",
            **QUIET,
        ),
    ):
        sequence.addAlgorithm(converter)
    sequence.addWriter(
        arrow.ParquetWriter(
            outputDir=str(OUTPUT),
            collections={"hit_table": "tracker_hits", "particle_table": "particles"},
            expectedSchemas={
                "hit_table": acts.arrow.simHitSchema(),
                "particle_table": acts.arrow.particleSchema(),
            },
            **QUIET,
        )
    )


def main() -> None:
    shutil.rmtree(OUTPUT, ignore_errors=True)
    OUTPUT.mkdir()
    # The geometry points into the detector, which must outlive it.
    detector = acts.examples.GenericDetector(logLevel=QUIET["level"])
    with tempfile.TemporaryDirectory() as scratch:
        write_inputs(Path(scratch))
        sequence = acts.examples.Sequencer(
            events=EVENTS, numThreads=1, trackFpes=False, outputDir=scratch, logLevel=QUIET["level"]
        )
        simulate(sequence, detector.trackingGeometry(), Path(scratch))
        write_csv(sequence)
        write_parquet(sequence)
        sequence.run()
    for cells in OUTPUT.glob("*-cells.csv"):
        cells.unlink()


if __name__ == "__main__":
    main()
