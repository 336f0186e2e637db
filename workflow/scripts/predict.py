from darkmap.jobs import run_job
from darkmap.local.inference import predict

run_job(predict, snakemake)
