from darkmap.jobs import run_job
from darkmap.local.survey.cuts import import_catalog

run_job(import_catalog, snakemake)
