from darkmap.jobs import run_job
from darkmap.local.validation.null_tests import score_nulls

run_job(score_nulls, snakemake)
