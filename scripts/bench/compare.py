"""The comparison behind `make bench`. The header of `run` lists its settings."""

from __future__ import annotations

import json
import os
import platform
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

HERE = Path(__file__).resolve().parent
TOYMC = os.environ.get("TOYMC") or str(HERE.parents[1] / "bin/toymc")


class Workload(NamedTuple):
    peer: str  # the fastest of the three on this workload
    workspace: str = ""  # HistFactory JSON
    public: bool = False  # the workspace is in WORKSPACES, not in workloads/
    ceiling: bool = False


WORKLOADS = {
    "counting": Workload("RooFit"),
    "peak": Workload("iminuit", ceiling=True),
    "bigpeak": Workload("iminuit"),
    "bump": Workload("iminuit", ceiling=True),
    "two-bin": Workload("RooFit", "pyhf_two_bin.json", public=True),
    "sbottom": Workload("pyhf", "atlas_sbottom_A.json", public=True),
    "offshell": Workload("pyhf", "atlas_3l_offshell.json", public=True),
    "many-bins": Workload("pyhf", "many-bins.json"),
}


def output(*command: str | Path, env: dict[str, str] | None = None, allow: int = 0) -> str:
    """Run a command and return its output; any status but 0 and `allow` ends the benchmark."""
    try:
        done = subprocess.run(command, capture_output=True, text=True, env=env)
    except OSError as error:
        sys.exit(f"bench: cannot run {command[0]}: {error.strerror}")
    if done.returncode not in (0, allow):
        line = " ".join(map(str, command))
        sys.exit(f"{done.stderr}bench: exit status {done.returncode} from {line}")
    return done.stdout.strip()


def positive(name: str, default: float) -> float:
    try:
        if 0 < (value := float(os.environ.get(name) or default)) < float("inf"):
            return value
    except ValueError:
        pass
    sys.exit(f"bench: {name} must be a positive number")


def folder(name: str) -> Path | None:
    if not (value := os.environ.get(name)):
        return None
    if not Path(value).is_dir():
        sys.exit(f"bench: {name}={value} is not a folder")
    return Path(value).resolve()


def run_toymc(study: Path, *flags: str) -> tuple[Any, float]:
    """The summary, trusted or not, and the CPU seconds of a whole run on one thread."""
    with tempfile.TemporaryDirectory() as out:
        args = ["-o", f"{out}/run", "--workers", "1", "--json", *flags]
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        summary = output(TOYMC, "run", study, *args, allow=3)
        spent = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    return json.loads(summary), spent


def toymc_rate(name: str, workspace: Path | None) -> float:
    flags = ["--no-report"]
    if workspace:
        flags += ["--set", f"model.import={json.dumps(str(workspace), ensure_ascii=False)}"]
    if toys := os.environ.get("TOYS"):
        flags += ["--toys", toys]
    summary, spent = run_toymc(HERE / f"workloads/{name}.yaml", *flags)
    if not summary["trusted"]:
        sys.exit(f"bench: toymc does not trust its result for {name}")
    return float(summary["toys"] / spent)


def run_peer(prefix: Path, script: str, *args: str) -> Any:
    # ROOT finds its compiler and headers through these.
    env = os.environ | {"PATH": f"{prefix}/bin:{os.environ['PATH']}", "CONDA_PREFIX": str(prefix)}
    for sysroot in prefix.glob("*-conda-linux-gnu/sysroot"):
        env["CONDA_BUILD_SYSROOT"] = str(sysroot)
    return json.loads(output(prefix / "bin/python", "-B", HERE / "peers" / script, *args, env=env))


def time_peer(prefix: Path, name: str, workspace: Path | None, seconds: float) -> Any:
    args = ["histfactory", str(seconds), str(workspace)] if workspace else [name, str(seconds)]
    return run_peer(prefix, f"{WORKLOADS[name].peer.lower()}_peer.py", *args)


def ceiling_rate(compiler: str, name: str, seconds: float) -> float:
    flags = ["-O3", "-ffast-math", "-fopenmp-simd"]
    if platform.machine() == "x86_64":
        flags += ["-march=native", "-mprefer-vector-width=512"]
    else:
        flags += ["-mcpu=native"]
    with tempfile.TemporaryDirectory() as out:
        output(compiler, *flags, HERE / "ceiling.c", "-lm", "-o", f"{out}/ceiling")
        result = json.loads(output(f"{out}/ceiling", name, str(seconds)))
    return float(result["toys_per_cpu_second"])


def cpu() -> str:
    if platform.system() == "Darwin":
        return output("sysctl", "-n", "machdep.cpu.brand_string")
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return next(names, platform.machine())


def figure(value: float) -> str:
    """Three significant digits."""
    return f"{float(f'{value:.3g}'):,.10g}"


def main() -> None:
    if sys.argv[1:]:
        sys.exit(f"bench: settings come from the environment; see the header of {HERE / 'run'}")
    names = os.environ.get("WORKLOADS", "").replace(",", " ").split() or list(WORKLOADS)
    if unknown := [name for name in names if name not in WORKLOADS]:
        sys.exit(f"bench: no workload {unknown[0]}; choose from {' '.join(WORKLOADS)}")
    peers, public = folder("PEERS"), folder("WORKSPACES")
    repeats, seconds = max(1, int(positive("REPEATS", 3))), positive("PEER_SECONDS", 4)
    compiler = shutil.which(os.environ.get("CC") or "cc")
    versions, notes = [output(TOYMC, "--version")], []

    print("| workload | toymc, toys per CPU-second | fastest tuned peer | ratio | of the ceiling |")
    print("| --- | ---: | ---: | ---: | ---: |", flush=True)
    for name in names:
        load, workspace = WORKLOADS[name], None
        if load.workspace:
            home = public if load.public else HERE / "workloads"
            if not home or not (workspace := home / load.workspace).is_file():
                notes.append(f"Skipped `{name}`: set WORKSPACES to a folder with {load.workspace}.")
                continue
        ours = statistics.median(toymc_rate(name, workspace) for _ in range(repeats))
        peer = ratio = share = ""
        if peers:
            result = time_peer(peers, name, workspace, seconds)
            theirs = result["toys_per_cpu_second"]
            peer, ratio = f"{figure(theirs)} ({load.peer})", f"{figure(ours / theirs)}x"
            versions.append(result["version"])
            if failed := result["failed_fits"]:
                notes.append(
                    f"`{name}`: {failed} {load.peer} fits failed in {result['toys']} toys."
                )
        if load.ceiling and compiler:
            share = f"{ours / ceiling_rate(compiler, name, seconds / 2):.0%}"
            versions.append(output(compiler, "--version").splitlines()[0])
        print(f"| `{name}` | {figure(ours)} | {peer} | {ratio} | {share} |", flush=True)

    if not peers:
        notes.append("No peer was timed: PEERS is not set.")
    if not compiler:
        notes.append("The ceiling was not timed: no C compiler was found.")
    print(f"\n- CPU: {cpu()}, one thread\n- Versions: {'; '.join(dict.fromkeys(versions))}")
    for note in notes:
        print(f"- {note}")


if __name__ == "__main__":
    main()
