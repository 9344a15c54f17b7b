"""The time and memory of `span` in float32, beside those of its encoder at full depth.

python benchmarks/span.py [--share 0.2]

It trains on a share of QUAERO's train and tags that share of dev, which both come from
HARNESS_DATA. Each side has one thread in a process of its own, and times are CPU times.
"""

import argparse
import multiprocessing
import os
import random
import resource
import sys
from pathlib import Path
from time import process_time

from timing import count_gigabytes, report

import harness

FULL_DEPTH = {"depth": 24, "layers": 14}
TARGET = 2


def sample(split: Path, share: float) -> list[harness.Document]:
    documents = list(harness.read(split))
    random.Random(0).shuffle(documents)
    parts = [[d for d in documents if d.part == part] for part in ("EMEA", "MEDLINE")]
    return [document for part in parts for document in part[: round(share * len(part))]]


def measure(data: Path, share: float, settings: dict[str, int]) -> tuple[float, float, float]:
    """The seconds to train, the seconds to tag, and the most gigabytes."""
    train, dev = (sample(data / "quaero/corpus" / split, share) for split in ("train", "dev"))
    types = tuple(sorted({entity.type for document in train for entity in document.entities}))
    context = harness.Context(types=types, language="fr", device="cpu", threads=1)
    options = {"lexicons": data / "lexicons", "held_out": 0, "mixed_precision": False}
    system = harness.create_system("span", context, options | settings)
    start = process_time()
    system.train(train)
    trained = process_time()
    system.predict(dev)
    gigabytes = count_gigabytes(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
    return trained - start, process_time() - trained, gigabytes


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--share", type=float, default=0.2)
    share = parser.parse_args().share
    if not (folder := os.environ.get("HARNESS_DATA")):
        print("span: not measured, as HARNESS_DATA is not set")
        return 0
    jobs = [(Path(folder, "data"), share, settings) for settings in ({}, FULL_DEPTH)]
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        ours, peer = pool.starmap(measure, jobs, chunksize=1)
    holds = [
        report("span, training / full depth", ours[0], peer[0], TARGET),
        report("span, tagging / full depth", ours[1], peer[1], TARGET),
        report("span, memory / full depth", ours[2], peer[2], TARGET, unit="GB"),
    ]
    return 0 if all(holds) else 1


if __name__ == "__main__":
    sys.exit(main())
