from darkmap.jobs import run_job
from darkmap.multifield.figures.maps import draw_twins

run_job(draw_twins, snakemake)
