# `code` is left out: it reruns a rule whenever its script is touched, as by a checkout or a reinstall.
# Each rule has a digest of its code among its params instead. So is `software-env`: a new lock must not
# cost the trained models.
rerun-triggers: [mtime, params, input]
# What a killed job left behind is made again.
rerun-incomplete: true
