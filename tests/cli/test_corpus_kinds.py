"""Corpora from tables and logs of events, and phrases. Each must train as its plain text does."""

import json
import random
from pathlib import Path

import pytest

PLAIN = "oak and elm tall trees\nwren a small, brown bird\n"
ROWS = [("oak and elm", "tall trees"), ("wren", "a small,\nbrown bird")]
TABLES = {
    "t.csv": "title,n,body\n" + "".join(f'{title},1,"{body}"\n' for title, body in ROWS),
    "t": "Export\n\nn;title;body\n" + "".join(f'7;{title};"{body}"\r\n' for title, body in ROWS),
    "t.jsonl": "".join(json.dumps({"title": title, "body": [body]}) + "\n" for title, body in ROWS),
}


@pytest.mark.parametrize("name", TABLES)
def test_columns_of_text(warpfit, save, name):
    expected = warpfit.train(save("plain", PLAIN))
    assert warpfit.train(save(name, TABLES[name]), "--text=title,body") == expected
    assert warpfit.train("-", "--text=title,body", input=TABLES[name].encode()) == expected
    warpfit.fails("glove", name, "--text=title,bdoy", "-o", "v", says='"bdoy"')


def test_a_column_called_text_needs_no_option(warpfit, save):
    expected = warpfit.train(save("plain", "oak and elm\nwren\n"))
    assert warpfit.train(save("t.tsv", "id\ttext\n1\toak and elm\n2\twren\n")) == expected
    assert warpfit.train(save("t", '{"text": "oak and elm"}\n{"text": "wren"}\n')) == expected
    warpfit.fails(
        "word2vec", save("t.csv", TABLES["t.csv"]), "-o", "v", says="with the option text"
    )


def test_a_long_table_keeps_its_lines(cpu_only, save):
    lines = [f"w{i % 50} w{i % 7} w{i % 11}" for i in range(40_000)]
    expected = cpu_only.train(save("plain", "\n".join(lines)))
    table = "text,n\n" + "".join(f"{line},1\n" for line in lines)
    assert cpu_only.train(save("t.csv", table)) == expected
    cpu_only.train(save("t.csv", table.encode() + b"caf\xe9,1\n"))
    assert "t.csv:40002" in cpu_only.last.stderr


EVENTS = [("u2", "tea", 1), ("u1", "jam", 3), ("u2", "milk", 0), ("u1", "rye", 2), ("u1", "tea", 3)]
ORDERS = [
    ["-1.5", "0", "9", "10"],
    ["2024-01-31", "2024-02-01", "2024-10-01", "2025-01-01"],
    ["2024-05-31 09:59", "2024-05-31T10:00:00.5", "2024-05-31 10:00:01 UTC", "2024-05-31 17:00"],
    ["2024-05-31T12:00:00+05:00", "2024-05-31T08:00:00Z", "2024-05-31T04:00-0500", "2024-06-01"],
]
LOG = ["--group=user", "--item=thing"]


@pytest.mark.parametrize("times", ORDERS, ids=lambda times: times[0])
def test_events_are_grouped_and_ordered(warpfit, save, times):
    rows = [{"when": times[at], "user": user, "thing": thing} for user, thing, at in EVENTS]
    table = "when,user,thing\n" + "".join(",".join(row.values()) + "\n" for row in rows)
    expected = warpfit.train(save("plain", "milk tea\nrye jam tea\n"))
    assert warpfit.train(save("t", table), *LOG, "--order=when") == expected
    assert (
        warpfit.train(save("j", "\n".join(map(json.dumps, rows))), *LOG, "--order=when") == expected
    )
    assert warpfit.train("t", *LOG) == warpfit.train(save("plain", "tea milk\njam rye tea\n"))


def test_items_are_taken_whole(warpfit, save):
    save("t", 'user,thing\n1,Whole Milk\n1,"Rolls, buns"\n,lost\n2,1007\n2,\n2,Whole Milk\n')
    keys = [line.split()[0] for line in warpfit.train("t", *LOG).decode().splitlines()[1:]]
    assert keys == ["Whole␠Milk", "1007", "Rolls,␠buns"]
    assert "t:4: skipped 2 rows that lack" in warpfit.last.stderr


def test_a_row_may_hold_a_whole_basket(warpfit, save):
    expected = warpfit.train(save("plain", "tea milk\n7 tea\n"))
    assert (
        warpfit.train(save("j", '{"b": ["tea", "milk"]}\n{"b": [7, "tea"]}\n'), "--item=b")
        == expected
    )
    assert (
        warpfit.train(save("t", "n,b\n1,\"['tea', 'milk']\"\n2,\"[7, 'tea']\"\n"), "--item=b")
        == expected
    )


@pytest.mark.parametrize("time", ["5/1/2024", "31-05-24", "2024-05-31 5pm", "inf"])
def test_an_order_that_could_be_misread_is_refused(warpfit, save, time):
    save("t", f"user,thing,when\n1,a,0\n1,b,{time}\n")
    warpfit.fails("word2vec", "t", *LOG, "--order=when", "-o", "v", says=f't:3: the order "{time}"')


@pytest.fixture
def cities(save):
    rng = random.Random(1)
    parts = [f"w{i}" for i in range(300)] + ["the"] * 30 + ["new york", "bank of england"] * 3
    text = "".join(" ".join(rng.choices(parts, k=20)) + "\n" for _ in range(1200))
    save("c", text)
    return text


@pytest.mark.parametrize("score", ["--phrase-threshold=20", "--phrase-score=npmi"])
def test_phrases_are_joined_and_saved(cpu_only, cities, save, score):
    joined = cities.replace("new york", "new_york").replace("bank of england", "bank_of_england")
    expected = cpu_only.train(save("joined", joined))
    found = ["c", "--phrases", score, "--connectors=english"]
    assert cpu_only.train(*found, "--phrases-out=list") == expected
    assert cpu_only.train(*found, "--threads=3", "--memory=100K") == expected
    listed = sorted(line.split("\t")[0] for line in Path("list").read_text().splitlines())
    assert listed == ["bank of england", "new york"]
    assert cpu_only.train("c", "--phrases-in=list") == expected

    cpu_only.run("cooccur", *found, "-o", "records", "--vocab-out=vocabulary")
    assert "bank_of_england" in Path("vocabulary").read_text().split()


def test_new_text_is_cut_as_the_earlier_run_was(warpfit, cities, save):
    warpfit.train("c", "--phrases", "--checkpoint=run")
    words = warpfit.train(save("more", "to new york\n"), "--phrases", "--init=run").split()
    assert b"to" in words and b"york" not in words


def test_a_phrase_stays_within_its_line(warpfit, save):
    save("list", "new york\nyork_city\n\n")
    expected = warpfit.train(save("joined", "in new\nyork new_york city york_city\n"))
    assert (
        warpfit.train(save("c", "in new\nyork new york city york city\n"), "--phrases-in=list")
        == expected
    )
    warpfit.fails(
        "word2vec", "c", "--phrases-in", save("list", "a b\nc\n"), "-o", "v", says="list:2: "
    )
