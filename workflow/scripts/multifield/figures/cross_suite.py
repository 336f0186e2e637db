from darkmap.jobs import run_job
from darkmap.multifield.figures.estimates import draw_cross_suite

run_job(draw_cross_suite, snakemake)
