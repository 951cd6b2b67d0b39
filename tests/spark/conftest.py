import os
import sys
from importlib.util import find_spec

import pytest

if find_spec("pyspark") is None and not os.environ.get("CI"):
    collect_ignore_glob = ["test_*.py"]


@pytest.fixture(scope="module")
def spark(request):
    """A real session on the loopback address. A module names another master in MASTER."""
    import pyspark
    from pyspark.sql import SparkSession

    environment = {
        "PYSPARK_PYTHON": sys.executable,
        "SPARK_LOCAL_IP": "127.0.0.1",
        # Executor processes are started by Spark's launcher, which needs these two.
        "SPARK_HOME": os.path.dirname(pyspark.__file__),
        "SPARK_SCALA_VERSION": "2.13",
    }
    options = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.shuffle.partitions": "2",
        # Short jobs are over before the optimising compiler would repay its time.
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
        "spark.executor.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
    }
    with pytest.MonkeyPatch.context() as patch:
        for name, value in environment.items():
            patch.setenv(name, value)
        master = getattr(request.module, "MASTER", "local[2]")
        with SparkSession.builder.master(master).config(map=options).getOrCreate() as session:
            yield session
