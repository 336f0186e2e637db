from darkmap.jobs import run_job
from darkmap.lensing.figures.cubes import draw_cube

run_job(draw_cube, snakemake)
