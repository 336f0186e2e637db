# snakemake --profile slurm. Each rule asks for its own threads, memory, time and GPUs.
executor: slurm
jobs: 50
local-cores: 4  # downloads, tables and figures run on the login node
latency-wait: 60
keep-going: true
# A retry asks for more, and a training that met its time limit resumes.
retries: 5

# Site settings. Uncomment what your cluster needs. The settings cluster.gpu_partition and
# cluster.gres, in the run's config, route every job that uses a GPU.
# default-resources:
#   slurm_account: my-project
#   slurm_partition: cpu
# slurm-status-command: squeue  # where Slurm keeps no accounts
