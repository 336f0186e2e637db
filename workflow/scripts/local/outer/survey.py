from darkmap.jobs import run_job
from darkmap.local.outer.stages import model_outer_survey

run_job(model_outer_survey, snakemake)
