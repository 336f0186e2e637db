from darkmap.jobs import run_job
from darkmap.multifield.figures.estimates import draw_residuals

run_job(draw_residuals, snakemake)
