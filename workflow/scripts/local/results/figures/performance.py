from darkmap.jobs import run_job
from darkmap.local.results.figures.performance import draw_performance

run_job(draw_performance, snakemake)
