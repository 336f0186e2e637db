# darkmap: from simulations and a galaxy catalogue to maps of the local dark matter.

import os
import sys
from pathlib import Path

from snakemake.exceptions import WorkflowError
from snakemake.utils import min_version

min_version("9.27")
ROOT = Path(workflow.basedir)
# A checkout runs its own code, so a launcher needs only Snakemake and a conda environment only the dependencies.
if (ROOT / "src/darkmap").is_dir():
    sys.path.insert(0, str(ROOT / "src"))
    os.environ.update(PYTHONPATH=os.pathsep.join(filter(None, [sys.path[0], os.getenv("PYTHONPATH")])))

from darkmap.errors import InputError
from darkmap.runs.run import Run

# Snakemake's own `config` has lost the spelling of names such as 007, and what the run remembers.
try:
    THIS_RUN = Run(ROOT, workflow.config_settings.configfiles, workflow.config_settings.config_args)
except InputError as error:
    raise WorkflowError(str(error)) from None
SETTINGS = THIS_RUN.config


report: "workflow/report/workflow.rst"


include: "rules/common.smk"
include: "rules/safeguards.smk"
include: "rules/multifield/common.smk"
include: "rules/lensing/common.smk"


if not SETTINGS.archived:

    include: "rules/resources.smk"
    include: "rules/downloads.smk"
    include: "rules/local/boxes.smk"
    include: "rules/local/survey.smk"
    include: "rules/local/network.smk"
    include: "rules/local/validation.smk"
    include: "rules/local/maps.smk"
    include: "rules/multifield/suites.smk"
    include: "rules/multifield/training.smk"
    include: "rules/lensing/maps.smk"
    include: "rules/lensing/training.smk"

    if OUTER:

        include: "rules/local/outer_common.smk"
        include: "rules/local/outer.smk"


if OUTER:

    include: "rules/local/results/outer.smk"


include: "rules/local/results/tables.smk"
include: "rules/local/results/figures.smk"
include: "rules/local/results/validation_figures.smk"
include: "rules/multifield/tables.smk"
include: "rules/multifield/figures.smk"
include: "rules/lensing/results.smk"
include: "rules/pages.smk"
include: "rules/archive.smk"


rule local:
    """The dark matter around the Milky Way: maps, tables and figures."""
    default_target: True
    input:
        [rule.output for rule in RESULT_RULES],
        rules.local_overview.output,
        [] if SETTINGS.archived else rules.viewer.output,


rule multifield:
    """Cosmological parameters from maps of many fields: models, tables and figures."""
    input:
        [rule.output for rule in MULTIFIELD_RULES],
        rules.multifield_overview.output,


rule lensing:
    """Models of gravity told apart in convergence maps: classifiers, tables and figures."""
    input:
        [rule.output for rule in LENSING_RULES],
        rules.lensing_overview.output,
