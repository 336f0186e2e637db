from darkmap.jobs import run_job
from darkmap.local.results.figures.history import draw_history

run_job(draw_history, snakemake)
