from darkmap.jobs import run_job
from darkmap.local.results.masses import weigh_groups

run_job(weigh_groups, snakemake)
