from darkmap.jobs import run_job
from darkmap.local.outer.stages import write_outer_mock

run_job(write_outer_mock, snakemake)
