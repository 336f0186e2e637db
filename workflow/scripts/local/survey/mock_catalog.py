from darkmap.jobs import run_job
from darkmap.local.survey.mock_catalog import write_mock_catalog

run_job(write_mock_catalog, snakemake)
