from darkmap.jobs import run_job
from darkmap.simulate.hypercube import design_suite

run_job(design_suite, snakemake)
