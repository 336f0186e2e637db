# snakemake --profile slurm. Each rule asks for its own threads, memory, time and GPUs.
executor: slurm
jobs: 50
local-cores: 4  # downloads, tables and figures run on the login node
latency-wait: 60
keep-going: true
# A retry asks for more, and a training that met its time limit resumes.
retries: 5

# Site settings. Uncomment what your cluster needs.
# default-resources:
#   slurm_account: my-project
#   slurm_partition: cpu
# set-resources:
#   train: {slurm_partition: gpu}
#   range_test: {slurm_partition: gpu}
#   score: {slurm_partition: gpu}
#   realize: {slurm_partition: gpu}
#   multifield_train: {slurm_partition: gpu}
#   multifield_trial: {slurm_partition: gpu}
#   multifield_score: {slurm_partition: gpu}
#   lensing_train: {slurm_partition: gpu}
# slurm-status-command: squeue  # where Slurm keeps no accounts
