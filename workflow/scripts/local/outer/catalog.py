from darkmap.jobs import run_job
from darkmap.local.outer.stages import join_survey

run_job(join_survey, snakemake)
