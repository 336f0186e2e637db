from darkmap.jobs import run_job
from darkmap.multifield.examples import save_examples

run_job(save_examples, snakemake)
