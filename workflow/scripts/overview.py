from darkmap.jobs import run_job
from darkmap.report.overview import write_overview

run_job(write_overview, snakemake)
