"""File formats and foreign units. Everything that leaves this package is in Mpc/h, km/s and Msun/h."""
