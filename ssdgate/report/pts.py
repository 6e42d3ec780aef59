"""The convergence plots and the matrices of the `pts` suite."""
