from darkmap.jobs import run_job
from darkmap.local.features.survey_model import model_survey

run_job(model_survey, snakemake)
