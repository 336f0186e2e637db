from darkmap.jobs import run_job
from darkmap.simulate.cosmology import write_linear_power

run_job(write_linear_power, snakemake)
