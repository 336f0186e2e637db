from darkmap.jobs import run_job
from darkmap.local.results.viewer import write_viewer

run_job(write_viewer, snakemake)
