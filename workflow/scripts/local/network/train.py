from darkmap.jobs import run_job
from darkmap.local.network.training import train_network

run_job(train_network, snakemake)
