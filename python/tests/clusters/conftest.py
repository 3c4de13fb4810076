"""A Dask cluster and a Spark session of three workers each, on the loopback address."""

import os
import sys
from itertools import pairwise

import dask.dataframe
import distributed
import numpy as np
import pyarrow.parquet
import pytest
from pyspark.sql import SparkSession

import ferroboost as fb

LOOPBACK = "127.0.0.1"
WORKERS = 3


class Dask:
    train, predict = staticmethod(fb.dask.train), staticmethod(fb.dask.predict)

    def __init__(self, folder):
        # Without a dashboard, the scheduler still serves its health over HTTP.
        quiet = {"dashboard": False, "dashboard_address": f"{LOOPBACK}:0"}
        self.cluster = distributed.LocalCluster(
            n_workers=WORKERS,
            threads_per_worker=1,
            host=LOOPBACK,
            local_directory=str(folder),
            dashboard_address=None,
            scheduler_kwargs=quiet,
            worker_dashboard_address=None,
        )
        self.client = distributed.Client(self.cluster)

    def frame(self, rows, *cuts):
        parts = [rows[start:stop] for start, stop in pairwise([0, *cuts, len(rows)])]
        return dask.dataframe.from_delayed([dask.delayed(part) for part in parts], meta=rows[:0])

    def scores(self, model, frame, **options):
        return self.predict(model, frame, **options).compute().to_numpy()

    def recover(self):
        self.client.wait_for_workers(WORKERS, timeout=120)

    def close(self):
        self.client.close()
        self.cluster.close()


class Spark:
    train, predict = staticmethod(fb.spark.train), staticmethod(fb.spark.predict)

    def __init__(self, folder):
        os.environ |= {"SPARK_LOCAL_IP": LOOPBACK, "SPARK_LOCAL_HOSTNAME": LOOPBACK, "PYSPARK_PYTHON": sys.executable}
        settings = {
            "spark.driver.host": LOOPBACK,
            "spark.driver.bindAddress": LOOPBACK,
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.local.dir": str(folder),
            "spark.sql.warehouse.dir": str(folder),
            "spark.sql.shuffle.partitions": WORKERS,
            # The sessions are too short to repay the optimising compiler.
            "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",
        }
        self.session = SparkSession.builder.master(f"local[{WORKERS}]").config(map=settings).getOrCreate()
        self.folder, self.files = folder, 0

    def frame(self, rows, *cuts):
        whole, frame = pyarrow.Table.from_pandas(rows, preserve_index=False), None
        for start, stop in pairwise([0, *cuts, len(rows)]):
            self.files += 1
            pyarrow.parquet.write_table(whole[start:stop], path := self.folder / f"{self.files}.parquet")
            reader = self.session.read if frame is None else self.session.read.schema(frame.schema)
            frame = reader.parquet(str(path)) if frame is None else frame.union(reader.parquet(str(path)))
        return frame

    def scores(self, model, frame, **options):
        scored = self.predict(model, frame, **options).toArrow()
        assert scored.column_names == [*frame.columns, "prediction"]
        return np.array(scored["prediction"].to_pylist())

    def recover(self):
        """Spark starts a Python process whenever it needs one."""

    def close(self):
        self.session.stop()


@pytest.fixture(scope="session", params=[Dask, Spark])
def cluster(request, tmp_path_factory):
    started = request.param(tmp_path_factory.mktemp(request.param.__name__))
    yield started
    started.close()
