from darkmap.jobs import run_job
from darkmap.local.results.figures.example import draw_example

run_job(draw_example, snakemake)
