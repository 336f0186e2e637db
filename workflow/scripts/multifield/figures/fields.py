from darkmap.jobs import run_job
from darkmap.multifield.figures.maps import draw_fields

run_job(draw_fields, snakemake)
