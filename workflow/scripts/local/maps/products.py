from darkmap.jobs import run_job
from darkmap.local.maps.products import write_products

run_job(write_products, snakemake)
