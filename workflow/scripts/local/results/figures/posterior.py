from darkmap.jobs import run_job
from darkmap.local.results.figures.posterior import draw_posterior

run_job(draw_posterior, snakemake)
