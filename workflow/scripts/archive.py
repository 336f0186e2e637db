from darkmap.jobs import run_job
from darkmap.report.archive import write_archive

run_job(write_archive, snakemake)
