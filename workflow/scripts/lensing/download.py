from darkmap.io.download.mgcnn import download_cubes
from darkmap.jobs import run_job

run_job(download_cubes, snakemake)
