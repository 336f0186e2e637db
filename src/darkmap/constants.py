"""Constants that both the readers of files and the numerical code need."""

CRITICAL_DENSITY = 2.77536627e11  # (Msun/h) / (Mpc/h)^3
LIGHT = 299_792.458  # km/s

# The Sun's motion in km/s, on Galactic axes.
SUN_MOTIONS = {
    "galactic": (11.1, 251.0, 7.25),  # in the Galaxy, as Cosmicflows-3 has it
    "local_group": (-16.5, 314.8, -22.0),  # 316 towards (l, b) = (93, -4); Karachentsev & Makarov (1996)
    "cmb": (-25.65, -244.902, 275.92),  # 369.82 towards (l, b) = (264.021, 48.253); Planck 2018
}
