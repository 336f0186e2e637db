from darkmap.jobs import run_job
from darkmap.local.results.figures.sky import draw_columns

run_job(draw_columns, snakemake)
