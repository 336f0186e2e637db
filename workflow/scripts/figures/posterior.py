from darkmap.jobs import run_job
from darkmap.local.figures.posterior import draw_posterior

run_job(draw_posterior, snakemake)
