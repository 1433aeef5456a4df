#!/usr/bin/env python3
"""Times the cases on an installed libmpi and on its peers, in turn, and prints the ratios.

A ratio is the fastest peer's time over ours, case by case: 2.0 means twice as fast as the
best of them. Each figure is the median over the rounds taken at a like distance between the
cores (see harness.h). A floor is the same work in plain C (floors.c). Jobs run on loopback, in a network namespace of their own.
Run `install-peers` once first, and nothing else meanwhile.
"""

import argparse
import json
import os
import shlex
import signal
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from statistics import geometric_mean, median

HERE = Path(__file__).resolve().parent
PEERS = Path(os.environ.get("MPI_PEERS", Path.home() / ".cache/mpi-peers"))
HEADLINE = ["start", "p2p", "coll", "types", "rma", "io", "threads", "crowd", "tcp", "ofi"]
GROUPS = [*HEADLINE, "more", "more-threads", "sweep"]
WITH_FLOORS = ["p2p", "io", "threads"]
CROWD = 4 * len(os.sched_getaffinity(0))
ISOLATED = ["unshare", "-n", "sh", "-c", 'ip link set lo up; exec "$@"', "sh"]
OMPI_ROOT = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
OMPI_TCP = "--mca pml ob1 --mca btl tcp,self --mca btl_tcp_if_include lo"
HYDRA_TCP = "-genv FI_PROVIDER tcp -genv FI_TCP_IFACE lo"
# Each library's flags for a network. In "ofi" both use the tcp provider of MPICH's libfabric.
NETWORKS = {
    "tcp": {"ompi4": OMPI_TCP, "ompi5": OMPI_TCP, "ours": OMPI_TCP, "mpich5": f"-genv MPIR_CVAR_NOLOCAL 1 {HYDRA_TCP}",
            "intel": f"-genv I_MPI_FABRICS ofi -genv I_MPI_COLL_INTRANODE pt2pt {HYDRA_TCP}"},
    "ofi": {"mpich5": f"-genv MPIR_CVAR_NOLOCAL 1 {HYDRA_TCP}",
            "ours": "--mca btl ofi,self -x FI_PROVIDER=tcp -x FI_TCP_IFACE=lo -x "
                    + shlex.quote(f"LD_LIBRARY_PATH={PEERS}/mpich5/lib")},
}

Sample = tuple[float, float]  # microseconds, distance


@dataclass
class Library:
    name: str
    compiler: list[str]
    launcher: list[str]
    crowded: list[str]  # flags for more ranks than cores
    link: list[str] = field(default_factory=list)
    env: dict[str, str] = field(default_factory=dict)


def against(prefix: Path, library: str) -> list[str]:
    return [f"-I{prefix}/include", f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib", library]


def peers() -> list[Library]:
    ompi, mpich, intel = PEERS / "ompi5", PEERS / "mpich5", PEERS / "intel"
    return [
        Library("ompi4", ["mpicc.openmpi"], ["mpirun.openmpi"], ["--oversubscribe"], env=OMPI_ROOT),
        Library("ompi5", ["gcc"], [f"{ompi}/bin/mpirun"], ["--oversubscribe"], against(ompi, "-lmpi"), OMPI_ROOT),
        Library("mpich5", ["gcc"], [f"{mpich}/bin/mpiexec", "-bind-to", "core"], [],
                against(mpich, "-lmpi"), {"MPIR_CVAR_CH4_NETMOD": "ofi"}),
        Library("intel", ["gcc"], [f"{intel}/bin/mpiexec"], [], against(intel, "-l:libmpi.so.12"),
                {"I_MPI_ROOT": str(intel), "I_MPI_FABRICS": "shm", "PATH": f"{intel}/bin:{os.environ['PATH']}",
                 "FI_PROVIDER_PATH": f"{intel}/lib"}),
    ]


def program(library: Library, group: str, work: Path) -> Path:
    """Builds it on first use."""
    source = "floors" if library.name == "floor" else "cases" if group in HEADLINE else "further"
    built = work / f"{source}-{library.name}"
    if not built.exists():
        flags = ["-O2", "-w", "-pthread", "-D_GNU_SOURCE"]
        subprocess.run([*library.compiler, *flags, HERE / f"{source}.c", "-o", built, *library.link], check=True)
    return built


def launch(library: Library, ranks: int, arguments: list[str], work: Path, limit: float) -> tuple[str, float | None]:
    """Returns the job's output and its wall time in microseconds, or no time if it failed."""
    flags = library.crowded if ranks >= CROWD else shlex.split(NETWORKS.get(arguments[0], {}).get(library.name, ""))
    launcher = [*library.launcher, *flags, "-n", str(ranks)] if ranks else []
    command = [*launcher, str(program(library, arguments[0], work)), *arguments]
    began = time.perf_counter()
    job = subprocess.Popen(command, cwd=work, text=True,
                           env=os.environ | library.env, stdin=subprocess.DEVNULL,
                           stdout=subprocess.PIPE, stderr=subprocess.PIPE, start_new_session=True)
    try:
        output, errors = job.communicate(timeout=limit)
    except subprocess.TimeoutExpired:
        os.killpg(job.pid, signal.SIGTERM)
        output, errors = job.communicate()[0], f"no end in {limit} s"
    else:
        if job.returncode == 0:
            return output, (time.perf_counter() - began) * 1e6
    print(f"{library.name} failed {arguments[0]}: {errors.strip()[:300]}", file=sys.stderr)
    return output, None


def time_group(library: Library, group: str, options: argparse.Namespace, work: Path) -> dict[str, Sample]:
    if library.name == "floor" and group not in WITH_FLOORS:
        return {}
    if group in NETWORKS and library.name not in NETWORKS[group]:
        return {}
    if group != "start":
        ranks = CROWD if group == "crowd" else 2
        output, _ = launch(library, ranks, [group, options.filter, str(options.scale)], work, options.limit)
        rows = [line.split() for line in output.splitlines()]
        return {row[0]: (float(row[1]), float(row[2])) for row in rows if len(row) == 3}
    times = {}
    for name, ranks in [("singleton", 0), ("2-ranks", 2), ("32-ranks", 32)]:
        if options.filter in name:
            output, wall = launch(library, ranks, [group], work, options.limit)
            if wall and f"ranks {max(ranks, 1)}" in output.splitlines():
                times[name] = (wall, 1.0)
    return times


def comparable(row: dict[str, list[Sample]], rounds: int) -> dict[str, float]:
    """One time for each library that finished every round, at the distance most of them share."""
    row = {name: samples for name, samples in row.items() if len(samples) == rounds}

    def near(distance: float) -> dict[str, list[float]]:
        return {name: [t for t, d in samples if 1 / 1.4 < d / distance < 1.4] for name, samples in row.items()}

    choices = [near(d) for samples in row.values() for _, d in samples]
    best = max(choices, key=lambda c: (sum(map(bool, c.values())), sum(map(len, c.values()))), default={})
    return {name: median(times or [t for t, _ in row[name]]) for name, times in best.items()}


def report(times: dict[str, dict[str, dict[str, float]]], names: list[str]) -> dict[str, float]:
    """Prints the table and returns each case's ratio, 0 where ours gave no result."""
    ratios, means = {}, {}
    print(f"{'microseconds':30}" + "".join(f"{name:>12}" for name in names) + f"{'ratio':>8}" * ("ours" in names))
    for group, cases in times.items():
        for case, row in cases.items():
            best = min((t for name, t in row.items() if name not in ("ours", "floor")), default=None)
            line = f"{group + ' ' + case:30}" + "".join(f"{row[n]:12.4g}" if n in row else f"{'-':>12}" for n in names)
            if "ours" in names and best:
                ratios[f"{group} {case}"] = best / row["ours"] if "ours" in row else 0
                line += f"{ratios[f'{group} {case}']:8.2f}"
            print(line)
        if found := [ratio for key, ratio in ratios.items() if key.startswith(group + " ")]:
            means[group] = geometric_mean(found) if all(found) else 0
    if ratios:
        worst = min(ratios, key=ratios.__getitem__)
        print(", ".join(f"{group} {mean:.2f}x" for group, mean in means.items()) + f"; worst: {worst} {ratios[worst]:.2f}x")
    return ratios


def plot(sweep: dict[str, dict[str, float]], names: list[str], output: Path) -> None:
    rows = []
    for case, row in sweep.items():
        operation, size = case.split("/")
        rows.append(" ".join([operation, size, *(str(row.get(name, "NaN")) for name in names)]))
    with tempfile.NamedTemporaryFile("w") as table, output.open("w") as picture:
        print("\n".join(rows), file=table, flush=True)
        subprocess.run(["gnuplot", "-c", HERE / "curves.gnuplot", table.name, " ".join(names)], stdout=picture, check=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("groups", nargs="*", default=HEADLINE, help=" ".join(GROUPS))
    parser.add_argument("--prefix", type=Path, help="where ours is installed; without it, the peers alone")
    parser.add_argument("--peers", default="ompi4,ompi5,mpich5,intel")
    parser.add_argument("--filter", default="", help="only the cases whose name contains this")
    parser.add_argument("--scale", type=float, default=1, help="multiply every size (up to 1.4)")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--limit", type=float, default=60, help="seconds for one job")
    parser.add_argument("--at-least", type=float, default=0, help="fail below this geometric mean of the ratios")
    parser.add_argument("--json", type=Path, help="also write the times here")
    parser.add_argument("--plot", type=Path, help="draw the sweep's curves in this SVG file, with gnuplot")
    options = parser.parse_args()
    if unknown := set(options.groups) - set(GROUPS):
        parser.error(f"no such group: {', '.join(unknown)}")
    if not os.environ.get("BENCH_ISOLATED"):
        os.execvpe("unshare", [*ISOLATED, sys.executable, *sys.argv], os.environ | {"BENCH_ISOLATED": "1"})

    libraries = [peer for peer in peers() if peer.name in options.peers.split(",")]
    if options.prefix:
        tools = options.prefix.resolve() / "bin"
        libraries.append(Library("ours", [f"{tools}/mpicc"], [f"{tools}/mpirun"], []))
        libraries.append(Library("floor", [f"{tools}/mpicc", "-march=native"], [f"{tools}/mpirun"], []))

    samples: dict[str, dict[str, dict[str, list[Sample]]]] = defaultdict(lambda: defaultdict(lambda: defaultdict(list)))
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        for group in options.groups:
            for _ in range(options.rounds):
                for library in libraries:
                    for case, sample in time_group(library, group, options, work).items():
                        samples[group][case][library.name].append(sample)

    times = {group: {case: comparable(row, options.rounds) for case, row in cases.items()}
             for group, cases in samples.items()}
    distances = [d for group in options.groups if group not in ("start", "crowd")
                 for row in samples[group].values() for taken in row.values() for _, d in taken]
    if distances:
        print(f"one cache line between the cores: median {median(distances):.3f} us, least {min(distances):.3f} us")
    ratios = report(times, [library.name for library in libraries])
    if options.json:
        options.json.write_text(json.dumps(times, indent=1))
    if options.plot:
        plot(times["sweep"], [library.name for library in libraries if library.name != "floor"], options.plot)
    if not options.prefix:
        return 0
    return int(not ratios or not all(ratios.values()) or geometric_mean(ratios.values()) < options.at_least)


if __name__ == "__main__":
    sys.exit(main())
