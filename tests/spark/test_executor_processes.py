import tyco
import tyco.spark
from tests.spark.agreement import assert_same_answers

MASTER = "local-cluster[2,1,1024]"


def test_separate_executors_answer_as_one_machine_does(spark, sample):
    assert spark.sparkContext.master == MASTER
    local = tyco.TyCo().fit(sample.ratings, sample.items)
    frame = spark.createDataFrame(sample.ratings.to_arrow())
    model = tyco.spark.fit(tyco.TyCo(), frame, sample.items, partitions=2)
    assert_same_answers(spark, model, local, [*range(1, 40), 9999], [*range(1, 200, 7), 9999])
