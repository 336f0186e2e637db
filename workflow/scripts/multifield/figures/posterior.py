from darkmap.jobs import run_job
from darkmap.multifield.figures.corner import draw_posterior

run_job(draw_posterior, snakemake)
