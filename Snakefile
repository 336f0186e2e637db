"""darkmap: from simulations and a galaxy catalogue to maps of the local dark matter."""

import sys
from pathlib import Path

from snakemake.exceptions import WorkflowError
from snakemake.utils import min_version

from darkmap.config import load_config
from darkmap.errors import InputError

min_version("9.27")
ROOT = Path(workflow.basedir)

# Another config file starts from the defaults, and does not inherit the quickstart's boxes and models.
if not workflow.config_settings.configfiles:

    configfile: ROOT / "config/config.yaml"


try:
    SETTINGS = load_config(config)
except InputError as error:
    raise WorkflowError(str(error)) from None


include: "rules/common.smk"
include: "rules/simulations.smk"
include: "rules/catalog.smk"
include: "rules/training.smk"
include: "rules/maps.smk"
include: "rules/tables.smk"
include: "rules/figures.smk"


rule local:
    """The dark matter around the Milky Way: maps, tables and figures."""
    default_target: True
    input:
        rules.metrics.output,
        TABLES,
        FIGURES,
