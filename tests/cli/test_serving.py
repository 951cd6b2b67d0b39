import json

import numpy as np
import pytest

import tyco
from tests.cli.shell import refusal, succeeds, write_csv

VISITOR = [("visitor", 1, 5), ("visitor", 2, 5), ("visitor", 30, 1)]


def column(result, name, kind=str):
    return [kind(row[name]) for row in result.rows()]


@pytest.fixture
def visitor():
    write_csv("visitor.csv", "user,item,rating", VISITOR)
    return "visitor.csv"


def test_predict_gives_pythons_details_in_input_order_with_titles(model):
    result = succeeds("predict", "model.tyco", "pairs.csv")
    expected = model.predict_details(tyco.read_pairs("pairs.csv"))
    assert list(result.rows()[0]) == [*expected.columns, "title"]
    assert column(result, "user", int) == [1, 2, 999, 1]
    assert column(result, "prediction", float) == pytest.approx(expected["prediction"])
    assert column(result, "title") == [*model.titles([50, 7, 7]), ""]
    assert result.err == ""


def test_predict_reads_standard_input_and_history(model, visitor):
    result = succeeds("predict", "model.tyco", "-", "--history", visitor, stdin="user,item\nvisitor,3\n")
    assert column(result, "prediction", float) == pytest.approx(
        model.predict([("visitor", 3)], history=VISITOR)
    )
    assert column(result, "source") == ["model"]


def test_predict_warns_when_most_ids_are_unknown():
    [line] = succeeds("predict", "model.tyco", "-", stdin="user,item\n1,007\n1,008\n1,9\n").err.splitlines()
    assert "the item in 2 of 3 pairs, first '007'; its own ids are like 1" in line


def test_recommend_lists_everyone_when_nobody_is_named(model):
    result = succeeds("recommend", "model.tyco", "-n", 2)
    assert column(result, "item", int) == model.recommend(n=2)["item"].tolist()


def test_recommend_combines_named_ids_with_files_of_them(model, folder):
    (folder / "allow.txt").write_text("1\n2\n3\n4\n")
    (folder / "deny.txt").write_text("2\n")
    filters = "--allow", 5, "--allow-file", "allow.txt", "--deny", 3, "--deny-file", "deny.txt"
    users = "--user", 9, "--user-file", "-"
    result = succeeds("recommend", "model.tyco", *users, *filters, "--include-seen", stdin="4\n")
    assert column(result, "user", int) == [9, 9, 9, 4, 4, 4]
    assert set(column(result, "item", int)) == {1, 4, 5}


def test_an_empty_list_of_users_or_allowed_items_gives_no_rows(folder):
    (folder / "empty.txt").write_text("")
    assert succeeds("recommend", "model.tyco", "--user-file", "empty.txt").rows() == []
    assert succeeds("recommend", "model.tyco", "--user", 1, "--allow-file", "empty.txt").rows() == []


def test_seen_items_are_left_out_unless_asked_for(sample):
    seen = set(sample.ratings["item"][sample.ratings["user"] == 1].tolist())
    everything = "recommend", "model.tyco", "--user", 1, "-n", 200
    assert set(column(succeeds(*everything), "item", int)) == set(range(1, 201)) - seen
    assert len(succeeds(*everything, "--include-seen").rows()) == 200


def test_history_alone_recommends_for_its_users(model, visitor):
    result = succeeds("recommend", "model.tyco", "--history", visitor)
    assert column(result, "item", int) == model.recommend("visitor", history=VISITOR)["item"].tolist()
    assert succeeds("recommend", "model.tyco", "--user", "visitor", "--history", visitor) == result
    assert result.err == ""


@pytest.mark.parametrize("option", ["--user", "--allow", "--deny"])
def test_an_unknown_id_gets_a_warning_outside_the_data(option):
    result = succeeds("recommend", "model.tyco", option, "slip", option, 1, "-n", 1)
    [line] = result.err.splitlines()
    assert line.startswith("tyco: warning: ")
    assert "'slip' is not in the model" in line
    assert result.rows()


def test_explain_prints_the_sentence_or_json(model):
    expected = model.explain(1, 50)
    assert succeeds("explain", "model.tyco", 1, 50).out.splitlines()[0] == expected.sentence
    assert json.loads(succeeds("explain", "model.tyco", 1, 50, "--json").out) == expected.to_dict()


def test_explain_names_other_users_only_when_asked():
    succeeds("fit", "ratings.csv", "--model", "user-cf", "-o", "cf.tyco")
    for flags, named in [((), False), (("--name-users",), True)]:
        explanation = json.loads(succeeds("explain", "cf.tyco", 1, 50, "--json", *flags).out)
        assert ("user" in explanation["neighbours"][0]) is named


def test_similar_lists_items_or_users(model, visitor):
    items = succeeds("similar", "model.tyco", "--item", 7, "-n", 3)
    assert column(items, "title") == model.titles(model.similar_items(7, 3)["item"]).tolist()
    users = succeeds("similar", "model.tyco", "--user", "visitor", "--history", visitor)
    assert np.array_equal(column(users, "user", int), model.similar_users("visitor", history=VISITOR)["user"])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("similar model.tyco", "either --item or --user"),
        ("similar model.tyco --item 1 --user 1", "either --item or --user"),
        ("similar model.tyco --item 1 --history new.csv", "goes with --user"),
        ("similar model.tyco --item 999", "999 is not in the model"),
        ("recommend model.tyco -n -1", "n must be"),
        ("recommend model.tyco --threads 0", "threads must be"),
        ("recommend model.tyco --deny movies.csv", "use --deny-file"),
        ("recommend model.tyco --deny 1,2", "repeat it for each"),
        ("recommend absent.tyco", "absent.tyco"),
        ("recommend ratings.csv", "ratings.csv"),
        ("predict model.tyco absent.csv", "absent.csv"),
        ("predict model.tyco - --history -", "only one input"),
        ("explain model.tyco 1 1 --import absent", "cannot import 'absent'"),
    ],
)
def test_bad_requests_are_refused_in_one_line(arguments, cause):
    assert cause in refusal(*arguments.split())
