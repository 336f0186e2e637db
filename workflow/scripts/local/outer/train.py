from darkmap.jobs import run_job
from darkmap.local.network.training import train_outer_network

run_job(train_outer_network, snakemake)
