"""Detections in the files of `tilewire run`."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
from harness import copier, graph, loaded, node, noise, refusal, saved, tilewire, typed_copier
from numpy.testing import assert_array_equal

FIELDS = ["x", "y", "width", "height", "score", "class_id", "label"]
RECORD = np.dtype(list(zip(FIELDS, ["<f4"] * 5 + ["<i4", "<U104"], strict=True)))
LABELS = ["", "traffic light", '=a, "b" \\', "猫🐈", "a;b|c"]
FOUND = np.array([(1.5, -2, 30, 40, 0.25, i, label) for i, label in enumerate(LABELS)], RECORD)


def list_copier():
    return saved(typed_copier(type="detections", capacity=9))


@pytest.mark.parametrize("found", [FOUND, FOUND[:0]])
@pytest.mark.parametrize("suffix", ["npy", "json", "csv"])
def test_each_file_that_is_written_reads_back(found, suffix):
    tilewire("run", list_copier(), "-i", saved(found, "a.npy"), "-o", f"b.{suffix}")
    tilewire("run", list_copier(), "-i", f"b.{suffix}", "-o", "c.npy")
    assert Path("c.npy").read_bytes() == Path("a.npy").read_bytes()
    if suffix == "json":
        assert json.loads(Path("b.json").read_text()) == [
            dict(zip(FIELDS, d, strict=True)) for d in found.tolist()
        ]
    if suffix == "csv":
        labels = [row["label"] for row in csv.DictReader(Path("b.csv").read_text().splitlines())]
        assert labels == [label.replace("=", "'=") for label in found["label"]]


def test_detections_are_read_as_people_save_them(cluster):
    others = [("H", ">i2"), ("w", "f8"), ("y", "u1"), ("x", "f2"), ("conf", "f4"), ("name", "S9")]
    saved(np.array([(4, 3, 2, 1, 0.5, "zèbre".encode())], others), "in/0.npy")
    saved("\ufeffName;X;Y;Width;Height;Confidence\r\nzèbre ;1;2;3;4;0,5\r\n", "in/1.csv")
    saved('[{"h": 4, "w": 3, "y": 2, "x": 1, "score": 0.5, "label": "z\\u00e8bre", "track": 9}]', "in/2.json")
    Path("in/3.txt").write_text("1\t2\t3\t4\t0.5\t0\tzèbre\n", encoding="utf-16")
    saved(np.array([[1, 2, 3, 4]]), "in/4.npy")
    tilewire("run", list_copier(), "-i", "in", "-o", "out/%d.npy", "--server", cluster.address)
    for i in range(4):
        assert_array_equal(loaded(f"out/{i}.npy"), np.array([(1, 2, 3, 4, 0.5, 0, "zèbre")], RECORD))
    assert loaded("out/4.npy").tolist() == [(1, 2, 3, 4, 1, 0, "")]


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.npy", np.zeros(10, RECORD), "at most 9 detections, got 10"),
        ("a.npy", np.zeros((2, 7)), "rows of 4 to 6 numbers"),
        ("a.npy", np.array([(0, 0, 1, 1, 1, 0, "猫" * 35)], RECORD), "at most 104 bytes"),
        ("a.csv", "x,y,x2,y2\n1,2,3,4", "got no width"),
        ("a.csv", "x,y,width,height,scroe\n1,2,3,4,1", "did you mean 'score'"),
        ("a.csv", "1,2,3,4,1,0.5", "line 1: class_id: expected a whole number"),
        ("a.json", '{"x": 1}', "a list of detections"),
    ],
)
def test_a_wrong_file_is_refused(name, content, words):
    assert words in refusal("run", list_copier(), "-i", saved(content, name), "-o", "out.npy")


def test_json_lines_have_the_camera_the_timestamp_and_the_gaps():
    frames = [saved(noise(16, 24) // 2 + 128 * bright, f"in/{i}.npy") for i, bright in enumerate([1, 0, 1])]
    tilewire("run", copier(), "-i", *frames, "-o", "door.mkv", "--fps", 8)
    by_day = graph(node("mean_stddev", "a", "mean"), node("gate", "found mean", "out", params={"limit": 128}))
    by_day["inputs"].append({"name": "found", "type": "detections"})
    command = "run", saved(by_day), "-i", "a=door.mkv", f"found={saved(FOUND[1:2], 'found.npy')}", "-o"
    tilewire(*command, "out.jsonl")
    lines = [json.loads(line) for line in Path("out.jsonl").read_text().splitlines()]
    found = [dict(zip(FIELDS, FOUND[1].tolist(), strict=True))]
    assert lines[0] == {"frame": 0, "camera": "door.mkv", "timestamp": 0, "out": found}
    assert lines[2] == {"frame": 2, "camera": "door.mkv", "timestamp": 0.25, "out": found}
    assert (lines[1]["timestamp"], lines[1]["gap"], "out" in lines[1]) == (0.125, "skipped", False)
    assert tilewire(*command, "-").stdout == Path("out.jsonl").read_text()
    tilewire(*command, "out.csv")
    assert Path("out.csv").read_text().splitlines()[::2] == [
        "frame,camera,timestamp,x,y,width,height,score,class_id,label",
        "2,door.mkv,0.25,1.5,-2,30,40,0.25,1,traffic light",
    ]


def test_json_lines_take_any_value_but_a_picture():
    timed = graph(node("mean_stddev", "a", "time"), outputs="time")
    tilewire("run", saved(timed), "-i", saved(np.full((2, 2), 7, np.uint8), "a.png"), "-o", "out.jsonl")
    line = {"frame": 0, "camera": "a", "timestamp": None, "time_value": 7}
    assert json.loads(Path("out.jsonl").read_text()) == line
    assert "name a picture or a video" in refusal("run", copier(), "-i", "a.png", "-o", "out.jsonl")
