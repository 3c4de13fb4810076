"""What `ferroboost.dask` and `ferroboost.spark` share: which rows go to which worker, and what a worker does."""
