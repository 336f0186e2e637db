from darkmap.jobs import run_job
from darkmap.local.results.figures.outer import draw_outer

run_job(draw_outer, snakemake)
