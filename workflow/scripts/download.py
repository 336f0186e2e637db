from darkmap.io.download.receipts import download
from darkmap.jobs import run_job

run_job(download, snakemake)
