from darkmap.jobs import run_job
from darkmap.local.results.figures.slices import draw_slices

run_job(draw_slices, snakemake)
