"""The tables of `survey`, whose header lists the settings."""

from __future__ import annotations

import json
import re
import sys
import tempfile
from pathlib import Path
from typing import Any

import templates
from compare import HERE, TOYMC, cpu, figure, folder, output, positive, run_peer, run_toymc

MODELS = {path.stem: path for path in sorted(HERE.glob("models/*.yaml"))}
EVENTS = (10, 1_000, 1_000_000)
IMPORTS = {
    "datacard": ("A shape datacard with autoMCStats", (10, 100)),
    "workspace": ("A workspace with a staterror", (50, 1_000)),
}
STUDY = {
    "kind": "likelihood-ratio",
    "truth": {"r": 1},
    "test": {"r": 1},
    "statistic": "qtilde",
    "nuisances": "profiled",
}


def title_of(study: Path) -> str:
    found = re.search(r"^title: (.*)", study.read_text(), re.MULTILINE)
    return found[1] if found else study.stem


def failures(who: str, result: Any) -> str:
    return f"{who} {result['failed_fits']:,} in {result['toys']:,} toys"


class Survey:
    def __init__(self) -> None:
        self.peers = folder("PEERS")
        self.seconds, self.peer_seconds = (
            positive("TOYMC_SECONDS", 2.5),
            positive("PEER_SECONDS", 2),
        )
        self.versions = [output(TOYMC, "--version")]
        self.notes = [] if self.peers else ["No peer was timed: PEERS is not set."]

    def time_toymc(self, study: Path, toys: int, flags: list[str]) -> tuple[Any, float, float]:
        """The summary and seconds of the last of growing runs, and the seconds of one toy alone."""
        _, start_up = run_toymc(study, "--no-report", "--toys", "1", *flags)
        # A long start-up must still leave time for toys.
        aim = max(self.seconds - start_up, self.seconds / 2)
        while True:
            summary, spent = run_toymc(study, "--no-report", "--toys", str(toys), *flags)
            if spent - start_up > 0.6 * aim:
                return summary, spent, start_up
            # The difference of two close times may be noise, so bound it below.
            toys = max(toys + 1, int(toys * aim / max(spent - start_up, spent / 5)))

    def cell(self, label: str, study: Path, toys: int, flags: list[str], peer: list[str]) -> str:
        """`toys` is a first, small number; `peer` is a script, its workload and arguments."""
        summary, spent, start_up = self.time_toymc(study, toys, flags)
        if start_up > spent / 5:
            self.notes.append(
                f"Start-up weighs on {label}: toymc takes {start_up:.2f} s for one toy"
                f" and {spent:.2f} s for {summary['toys']:,}."
            )
        ours = 1000 * spent / summary["toys"]
        text, counts, failed = figure(ours), [failures("toymc", summary)], summary["failed_fits"]
        starts = summary["further_starts"]
        if self.peers:
            command = [*peer[:2], str(self.peer_seconds), *peer[2:]]
            result = run_peer(self.peers, *command)
            theirs = 1000 / result["toys_per_cpu_second"]
            ratios = f"{figure(theirs / ours)}x"
            if starts and summary["kind"] == "pulls":
                searching = run_peer(self.peers, *command, "--starts", str(starts))
                ratio = 1000 / searching["toys_per_cpu_second"] / ours
                ratios += f"; {figure(ratio)}x with the same starts"
            text += f" / {figure(theirs)} ({ratios})"
            self.versions.append(result["version"])
            counts.append(failures("the peer", result))
            failed += result["failed_fits"]
        if starts:
            self.notes.append(f"toymc fits each toy of {label} from {starts} further starts.")
        if failed:
            self.notes.append(f"Failed fits of {label}: {'; '.join(counts)}.")
        if not summary["trusted"]:
            self.notes.append(f"toymc does not trust its result for {label}.")
        return text

    def heading(self, peer: str, *columns: str) -> None:
        legend = f": toymc / {peer} (ratio)" if self.peers else ""
        print(f"| CPU time for a toy, in ms{legend} | {' | '.join(columns)} |")
        print("| --- |" + " ---: |" * len(columns), flush=True)

    def models(self, names: list[str]) -> None:
        self.heading("iminuit", *(f"{events:,} events" for events in EVENTS))
        for name in names:
            cells = [
                self.cell(
                    f"`{name}` at {events:,} events",
                    MODELS[name],
                    4 + 200_000 // (events + 1000),
                    ["--set", f"model.parameters.events={events}"],
                    ["survey_peer.py", name, "--events", str(events)],
                )
                for events in EVENTS
            ]
            print(f"| {title_of(MODELS[name])} | {' | '.join(cells)} |", flush=True)
        print()

    def imported(self, name: str, bins: int, work: Path) -> str:
        spec = templates.workspace(bins)
        model = workspace = work / "workspace.json"
        workspace.write_text(json.dumps(spec))
        if name == "datacard" and self.peers:
            model, shapes, listing = work / "card.txt", work / "shapes.root", work / "shapes.json"
            card, histograms = templates.datacard(spec, shapes.name)
            model.write_text(card)
            listing.write_text(json.dumps(histograms))
            output(self.peers / "bin/python", HERE / "peers/write_shapes.py", listing, shapes)
        study = work / "study.yaml"
        study.write_text(json.dumps({"model": {"import": model.name}, "study": STUDY}))
        peer = ["pyhf_peer.py", "histfactory", str(workspace)]
        return self.cell(f"`{name}` in {bins:,} bins", study, 500, [], peer)

    def imports(self, names: list[str]) -> None:
        self.heading("pyhf", "small", "large")
        for name in names:
            title, sizes = IMPORTS[name]
            with tempfile.TemporaryDirectory() as work:
                cells = " | ".join(self.imported(name, bins, Path(work)) for bins in sizes)
            print(f"| {title}, in {sizes[0]:,} and {sizes[1]:,} bins | {cells} |", flush=True)
        print()

    def examples(self) -> None:
        print("| example, with its report | kind | CPU seconds |\n| --- | --- | ---: |")
        for example in sorted(HERE.parents[1].glob("configs/*.yaml")):
            summary, spent = run_toymc(example)
            print(f"| {example.stem} | {summary['kind']} | {spent:.2f} |", flush=True)
            if not summary["trusted"]:
                self.notes.append(f"toymc does not trust its result for `{example.stem}`.")
        print()


def main() -> None:
    known = [*MODELS, *IMPORTS, "examples"]
    names = list(dict.fromkeys(sys.argv[1:])) or known
    if unknown := [name for name in names if name not in known]:
        sys.exit(f"bench: no model {unknown[0]}; choose from {' '.join(known)}")
    survey = Survey()
    if "datacard" in names and not survey.peers:
        names.remove("datacard")
        survey.notes.append("Skipped `datacard`: its shapes need uproot, from PEERS.")
    if chosen := [name for name in names if name in MODELS]:
        survey.models(chosen)
    if chosen := [name for name in names if name in IMPORTS]:
        survey.imports(chosen)
    if "examples" in names:
        survey.examples()
    print(f"- CPU: {cpu()}, one thread\n- Versions: {'; '.join(dict.fromkeys(survey.versions))}")
    for note in survey.notes:
        print(f"- {note}")


if __name__ == "__main__":
    main()
