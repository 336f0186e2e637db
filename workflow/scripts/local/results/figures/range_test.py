from darkmap.jobs import run_job
from darkmap.local.results.figures.range_test import draw_range_test

run_job(draw_range_test, snakemake)
