"""Sets up ACTS's seeding, combinatorial Kalman filter and ambiguity resolution."""

import math
import time
from dataclasses import dataclass

import acts
import acts.examples

from acts_simulation import QUIET, Apparatus

PIXEL_VOLUMES = (7, 8, 9)
TRACKS = "resolved_tracks"

# The fewest hits that a track may have, and the most holes and outliers.
MIN_HITS, MAX_FLAWS = 6, 3


@dataclass(frozen=True)
class Settings:
    """What differs between the tunes. Lengths are in mm and momenta in GeV."""

    pt_min: float
    seeds_per_middle: int
    delta_r_max: float
    impact_max: float
    branches: int


# Both come from a scan on the first development event. The stiff tune had the best efficiency above
# 1 GeV. The soft one was within 0.007 of the best score, in about half the time.
TUNES = {
    "stiff": Settings(pt_min=0.4, seeds_per_middle=5, delta_r_max=100, impact_max=1, branches=2),
    "soft": Settings(pt_min=0.15, seeds_per_middle=8, delta_r_max=75, impact_max=2.5, branches=1),
}


def seed_finder(settings: Settings) -> acts.examples.IAlgorithm:
    """The grid triplet seeder, with the cuts of acts_seed.cpp where the tune is silent."""
    collision, z_max = 200, 2000
    return acts.examples.GridTripletSeedingAlgorithm(
        level=QUIET,
        inputSpacePoints="points",
        outputSeeds="seeds",
        bFieldInZ=2 * acts.UnitConstants.T,
        minPt=settings.pt_min,
        cotThetaMax=math.sinh(4),
        impactMax=settings.impact_max,
        interactionPointCut=True,
        collisionRegionMin=-collision,
        collisionRegionMax=collision,
        rMax=200,
        rMinMiddle=30,
        rMaxMiddle=200,
        deltaRMin=5,
        deltaRMax=settings.delta_r_max,
        zMin=-z_max,
        zMax=z_max,
        zBinEdges=[-z_max, -900, -550, -collision, collision, 550, 900, z_max],
        zBinNeighborsBottom=[(0, 3), (0, 2), (0, 1), (0, 0), (-1, 0), (-2, 0), (-3, 0)],
        zBinNeighborsTop=[(0, 0), (-1, 0), (-2, 0), (-3, 3), (0, 2), (0, 1), (0, 0)],
        sigmaScattering=2,
        radLengthPerSeed=0.1,
        maxSeedsPerSpM=settings.seeds_per_middle,
    )


def track_finder(apparatus: Apparatus, settings: Settings) -> acts.examples.IAlgorithm:
    algorithm = acts.examples.TrackFindingAlgorithm
    cuts = acts.MeasurementSelectorCuts()
    cuts.chi2CutOffMeasurement = [25]
    cuts.chi2CutOffOutlier = [50]
    cuts.numMeasurementsCutOff = [settings.branches]
    return algorithm(
        level=acts.logging.FATAL,
        inputMeasurements="measurement_subset",
        inputSeeds="estimated_seeds",
        inputInitialTrackParameters="estimates",
        outputTracks="candidates",
        trackingGeometry=apparatus.geometry,
        magneticField=apparatus.field,
        findTracks=algorithm.makeTrackFinderFunction(
            apparatus.geometry, apparatus.field, acts.logging.FATAL
        ),
        findTracksBrem=algorithm.makeBremTrackFinderFunction(
            apparatus.geometry, apparatus.field, acts.logging.FATAL
        ),
        measurementSelectorCfg=acts.MeasurementSelector.Config([(acts.GeometryIdentifier(), cuts)]),
        trackSelectorCfg=acts.TrackSelector.Config(
            minMeasurements=MIN_HITS, maxHolesAndOutliers=MAX_FLAWS
        ),
        # Skipping seeds whose hits are already on a track saves most of the filter's time.
        seedDeduplication=True,
        stayOnSeed=True,
        recordMaterialStates=False,
    )


class Stopwatch(acts.examples.IAlgorithm):  # type: ignore[misc]
    """Sums the process's CPU time at one place in the sequence, over the events.

    The sequencer's own timer reads the wall clock, which charges ACTS for a busy machine.
    """

    def __init__(self) -> None:
        super().__init__("Stopwatch", QUIET)
        self.seconds = 0.0

    def execute(self, _: acts.examples.AlgorithmContext) -> acts.examples.ProcessCode:
        self.seconds += time.process_time()
        return acts.examples.ProcessCode.SUCCESS


def stages(apparatus: Apparatus, settings: Settings) -> dict[str, list[acts.examples.IAlgorithm]]:
    """The algorithms that lie between measurements in memory and TRACKS in memory."""
    examples = acts.examples
    points = examples.SpacePointMaker(
        level=QUIET,
        inputMeasurements="measurement_subset",
        outputSpacePoints="points",
        trackingGeometry=apparatus.geometry,
        geometrySelection=[acts.GeometryIdentifier(volume=v) for v in PIXEL_VOLUMES],
    )
    estimates = examples.TrackParamsEstimationAlgorithm(
        level=QUIET,
        inputSeeds="seeds",
        outputSeeds="estimated_seeds",
        outputTrackParameters="estimates",
        trackingGeometry=apparatus.geometry,
        magneticField=apparatus.field,
    )
    resolver = examples.GreedyAmbiguityResolutionAlgorithm(
        level=QUIET,
        inputTracks="candidates",
        outputTracks=TRACKS,
        maximumSharedHits=3,
        nMeasurementsMin=MIN_HITS,
        maximumIterations=1_000_000,
    )
    return {
        "seeding": [points, seed_finder(settings), estimates],
        "CKF": [track_finder(apparatus, settings)],
        "ambiguity resolution": [resolver],
    }


class Chain:
    """Adds the stages to a sequence, and times them."""

    def __init__(
        self, sequence: acts.examples.Sequencer, apparatus: Apparatus, settings: Settings
    ) -> None:
        self.watches: dict[str, tuple[Stopwatch, Stopwatch]] = {}
        for name, algorithms in stages(apparatus, settings).items():
            start, stop = self.watches[name] = Stopwatch(), Stopwatch()
            for algorithm in (start, *algorithms, stop):
                sequence.addAlgorithm(algorithm)

    def mean_ms(self, events: int) -> dict[str, float]:
        return {
            name: 1000 * (stop.seconds - start.seconds) / events
            for name, (start, stop) in self.watches.items()
        }
