from darkmap.jobs import run_job
from darkmap.local.survey_fit import model_survey

run_job(model_survey, snakemake)
