from darkmap.jobs import run_job
from darkmap.multifield.figures.estimates import draw_one_field

run_job(draw_one_field, snakemake)
