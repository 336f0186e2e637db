from darkmap.jobs import run_job
from darkmap.local.maps.inference import predict

run_job(predict, snakemake)
