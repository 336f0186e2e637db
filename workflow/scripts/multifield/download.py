from darkmap.io.download.cmd import download_cmd
from darkmap.jobs import run_job

run_job(download_cmd, snakemake)
