from darkmap.jobs import run_job
from darkmap.simulate.cones import simulate_cones

run_job(simulate_cones, snakemake)
