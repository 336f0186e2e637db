# darkmap run lensing --configfile config/peel2019.yaml
# Peel et al. (2019) from the authors' reduced cubes, with their training and their 100 repeats.
name: peel2019
cluster: {gpus: 1, environment: gpu}
lensing:
  maps: {download: peel2019}
  repeats: 100
  repeat_jobs: 10
  classifiers:
    paper: {recipe: paper}
    paper_furthest: {like: paper, planes: 1}
    paper_peaks: {like: paper, features: [peaks]}
    paper_large: {like: paper, scales: [3, 7]}
    linear: {features: [pdf, peaks], scales: [1, 5], coarse: false, nulled: false}
