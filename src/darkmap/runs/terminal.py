"""What `darkmap run` prints: progress by stage, any faults, and the result. Snakemake's log keeps the rest."""

import json
import logging
import re
import sys
import time
from collections import Counter
from collections.abc import Mapping
from datetime import timedelta
from pathlib import Path

BRIEF = "DARKMAP_BRIEF"  # set in the environment by darkmap run
# By the first pattern that a rule's name has.
STAGES = {
    "Downloading": "download",
    "Simulating": "simulate",
    "Figures and tables": (
        "figure|table|metrics|page|overview|archive|trust|multifield_posterior|example|^(local|multifield|lensing)$"
    ),
    "Training": "train|calibrate|trial|fit|choose",
    "Mapping": "predict|sample|realize|products|masses|viewer",
    "Validating": "score|baseline|nulls|cross_validation|outer_sky|linear_power|range_test|peak_counts",
    "Preparing the data": "",
}
SETTING_UP = re.compile(r"Building DAG|Using shell|Conda environments: ignored|Assuming unrestricted")
REPORTS = 4  # of each stage, before the one that it is done


def stage_of(rule: str) -> str:
    """Return the stage to which a rule belongs."""
    return next(stage for stage, pattern in STAGES.items() if re.search(pattern, rule))


class Terminal(logging.Filter):
    """A filter for Snakemake's handler of the terminal."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.folder, self.rules, self.began = folder, dict[int, str](), time.monotonic()
        self.due, self.done, self.started = Counter[str](), Counter[str](), set[str]()

    def start(self, rules: Mapping[int, str]) -> None:
        """Begin, given the rule of each job that is due."""
        self.rules, self.due = dict(rules), Counter(map(stage_of, rules.values()))
        self._say(
            f"Jobs to run: {len(rules)}. Their logs are in {self.folder / 'logs'}, and Snakemake's in .snakemake/log."
        )

    def filter(self, record: logging.LogRecord) -> bool:
        """Report on the jobs, and pass only warnings and errors once they have begun."""
        event = getattr(record, "event", None)
        rule = self.rules.get(getattr(record, "jobid", getattr(record, "job_id", -1)))
        if rule and event == "job_info" and (stage := stage_of(rule)) not in self.started:
            self.started.add(stage)
            self._say(f"{stage}: 0 of {self.due[stage]}")
        elif rule and event == "job_finished":
            self.done[stage := stage_of(rule)] += 1
            if REPORTS * self.done[stage] % self.due[stage] < REPORTS:
                self._say(f"{stage}: {self.done[stage]} of {self.due[stage]}")
            if rule == "viewer":
                self._say(f"The map is ready. Open {self.folder / 'local/viewer.html'} in a browser.")
        if record.levelno >= logging.WARNING:
            return True
        return not (
            self.rules or event in ("run_info", "resources_info") or SETTING_UP.match(record.getMessage())
        )

    def finish(self) -> None:
        """End with the headline numbers of what this call made, and what to open."""
        self._say("Done.")
        rules = set(self.rules.values())
        lines = list(_local_headlines(self.folder / "local")) if rules & {"local", "metrics"} else []
        pages = [
            self.folder / analysis / page
            for analysis in ("local", "multifield", "lensing")
            if analysis in rules
            for page in ("viewer.html", "overview.html")
        ]
        lines += [f"Open {page}" for page in pages if page.exists()]
        if lines:
            sys.stderr.write("\n".join(lines) + "\n")

    def _say(self, text: str) -> None:
        sys.stderr.write(f"[{timedelta(seconds=round(time.monotonic() - self.began))}] {text}\n")


def _local_headlines(folder: Path) -> list[str]:
    metrics = json.loads((folder / "metrics.json").read_bytes())
    validation, made, group = metrics["validation"], metrics["provenance"], metrics["groups"][0]
    scores = metrics["test"][validation["mocks"]]
    errors = {name: scores[name]["mse_log_smoothed"] for name in validation["same_cubes"]}
    rival = min(errors.keys() - {"fiducial"}, key=errors.__getitem__)
    bounds = [f"{group[key]:.2g}" for key in ("mass_lower_68", "mass_upper_68") if key in group]
    lines = [
        f"Catalogue: {made['catalog']}. Trained on: {made['simulation']}.",
        f"{group['group']} has {group.get('mass_median', group['mass']):.2g} Msun/h within {group['radius']:g} Mpc/h"
        + (f" (68%: {' to '.join(bounds)})." if bounds else "."),
        f"On test cubes, the squared error of the smoothed log density is {errors['fiducial']:.4f}. "
        f"The next best, {rival}, has {errors[rival]:.4f}.",
    ]
    if posterior := scores["fiducial"].get("posterior"):
        held = (f"{posterior[f'coverage_{level}_spheres'][0]:.0f}%" for level in (68, 95))
        lines.append(f"The 68% and 95% intervals hold {' and '.join(held)} of the true masses in spheres.")
    met = sum(target["met"] for target in validation["targets"])
    return [
        *lines,
        f"{met} of {len(validation['targets'])} targets are met, as {folder / 'validation.md'} shows.",
    ]
