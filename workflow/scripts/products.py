from darkmap.jobs import run_job
from darkmap.local.products import write_products

run_job(write_products, snakemake)
