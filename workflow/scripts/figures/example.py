from darkmap.jobs import run_job
from darkmap.local.figures.example import draw_example

run_job(draw_example, snakemake)
