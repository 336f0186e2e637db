from darkmap.jobs import run_job
from darkmap.simulate.hypercube import simulate_suite

run_job(simulate_suite, snakemake)
