"""Run a job in its own process under a time limit, and keep the results as CSV."""

import argparse
import gc
import multiprocessing
import os
import platform
import resource
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from functools import cache
from importlib import import_module, metadata
from importlib.util import find_spec
from pathlib import Path
from pkgutil import walk_packages

import psutil

RESULTS = Path(__file__).parent / "results"
MEMORY_LIMIT = 4 * 2**30
SETUP_LIMIT = 120

# Workers fork from a bare server, so that none inherits this process's memory or its peak.
CONTEXT = multiprocessing.get_context("forkserver")
CONTEXT.set_forkserver_preload([])
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")  # one core each


@dataclass
class Run:
    """What a job yielded and when. `status` is "ok", or why it stopped."""

    items: list = field(default_factory=list)
    times: list = field(default_factory=list)
    status: str = "ok"
    base_mb: float = 0
    peak_mb: float = 0


def run(job, *arguments, limit):
    """Run the generator `job(*arguments)`. Its clock starts at its first yield, after set-up."""
    reader, writer = CONTEXT.Pipe(duplex=False)
    worker = CONTEXT.Process(target=_work, args=(writer, job, arguments))
    worker.start()
    writer.close()
    process, result = psutil.Process(worker.pid), Run()
    deadline = time.monotonic() + SETUP_LIMIT
    try:
        while True:
            result.status = _wait(reader, process, deadline, result)
            if result.status != "ok":
                break
            kind, seconds, peak_mb, item = reader.recv()
            result.peak_mb = max(result.peak_mb, peak_mb)
            if kind == "end" or seconds > limit:
                result.status = item if kind == "end" else "time limit"
                break
            if kind == "ready":
                result.base_mb = peak_mb
            else:
                result.items.append(item)
                result.times.append(seconds)
            deadline = time.monotonic() + limit - seconds + 0.1
    except (EOFError, psutil.NoSuchProcess):
        result.status = "crashed"
    finally:
        with suppress(psutil.NoSuchProcess):
            for member in [*process.children(recursive=True), process]:
                with suppress(psutil.NoSuchProcess):
                    member.kill()
        worker.join()
    return result


def _wait(reader, process, deadline, result):
    while not reader.poll(0.1):
        resident = process.memory_info().rss
        result.peak_mb = max(result.peak_mb, resident / 2**20)
        if resident > MEMORY_LIMIT:
            return "memory limit"
        if time.monotonic() > deadline:
            return "time limit"
    return "ok"


def _work(writer, job, arguments):
    seconds = 0.0

    def send(kind, item=None):
        unit = 2**20 if sys.platform == "darwin" else 2**10
        writer.send(
            (kind, seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / unit, item)
        )

    try:
        steps = job(*arguments)
        next(steps)
        gc.collect()  # so that no job pays for the garbage of its imports
        send("ready")
        start = time.perf_counter()
        for item in steps:
            seconds += time.perf_counter() - start
            send("item", item)
            start = time.perf_counter()  # handing results over is not timed
        send("end", "ok")
    except NotImplementedError as error:
        send("end", f"unsupported: {error}")
    except Exception as error:
        send("end", f"{type(error).__name__}: {error}")


def import_everything():
    """Load what truedraw would load on first use, as a peer's libraries are, before the clock."""
    for package in ("model", "backends", "presolve", "engine", "api", "decisions"):
        path = import_module(f"truedraw.{package}").__path__
        for module in walk_packages(path, f"truedraw.{package}."):
            import_module(module.name)
    scipy = [f"scipy.{name}" for name in ("optimize", "sparse.csgraph", "spatial", "special")]
    for library in (*scipy, "flint", "networkx"):
        import_module(library)


def installed(package):
    """Whether a peer's package, if it has one, is there. If not, say how to get it."""
    if package is None or find_spec(package):
        return True
    print(f"{package} is missing: pip install -r benchmarks/requirements.txt", file=sys.stderr)
    return False


def parser(description, limit=None):
    result = argparse.ArgumentParser(description=description)
    result.add_argument("--quick", action="store_true", help="a few seconds; saves nothing")
    if limit:
        result.add_argument("--limit", type=float, default=limit, help=f"seconds a run ({limit})")
    return result


def collect(name, key, measure, cases, *, quick, jobs=1):
    """Print the row `measure(*case)` of each case, and save it as it comes unless `quick`."""
    rows = []
    pool = ThreadPoolExecutor(jobs)
    try:
        for row in pool.map(lambda case: measure(*case), cases):
            cells = (f"{k}={v:.4g}" if isinstance(v, float) else f"{k}={v}" for k, v in row.items())
            print(*cells, flush=True)
            rows.append(row)
            if not quick:
                save(RESULTS / f"{name}.csv", key, row | environment(row.get("library")))
    finally:
        pool.shutdown(cancel_futures=True)
    return rows


def save(path, key, row):
    """Add a row to a CSV file, in place of the one that agrees with it on the `key` columns."""
    import pandas as pd

    # As text throughout, so that long counts and the other rows' figures stay as they are.
    rows = pd.read_csv(path, dtype=str, na_filter=False).to_dict("records") if path.exists() else []
    rows.append({k: f"{v:.6g}" if isinstance(v, float) else str(v) for k, v in row.items()})
    latest = {tuple(row[column] for column in key): row for row in rows}
    path.parent.mkdir(exist_ok=True)
    pd.DataFrame(latest.values()).to_csv(path, index=False)


@cache
def hardware():
    from cpuinfo import get_cpu_info

    memory = round(psutil.virtual_memory().total / 2**30)
    return f"{get_cpu_info()['brand_raw']}, {psutil.cpu_count()} cores, {memory} GB"


def environment(library=None):
    libraries = filter(None, [library, "truedraw", "numpy", "scipy", "highspy", "pulp"])
    versions = [f"{name} {metadata.version(name)}" for name in libraries]
    python = f"Python {platform.python_version()}"
    return {
        "date": date.today(),
        "hardware": hardware(),
        "versions": ", ".join([python, *versions]),
    }
