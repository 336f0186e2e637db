from darkmap.jobs import run_job
from darkmap.local.validation.cross_validation import cross_validate

run_job(cross_validate, snakemake)
