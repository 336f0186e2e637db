from darkmap.jobs import run_job
from darkmap.simulate.universe import simulate

run_job(simulate, snakemake)
