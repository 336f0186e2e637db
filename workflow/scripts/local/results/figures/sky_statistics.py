from darkmap.jobs import run_job
from darkmap.local.results.figures.sky_statistics import draw_sky_statistics

run_job(draw_sky_statistics, snakemake)
