from darkmap.jobs import run_job
from darkmap.local.results.figures.architecture import draw_architecture

run_job(draw_architecture, snakemake)
