from darkmap.jobs import run_job
from darkmap.multifield.figures.architecture import draw_architecture

run_job(draw_architecture, snakemake)
