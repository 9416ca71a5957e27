"""Imports beside a bare parse and executemany into the same tables: python benchmarks/importing.py [SHARE]

Each is timed in a process of its own, at a quarter of the size and at all of it. SHARE scales both sizes.
"""

import csv
import json
import random
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from importlib import import_module
from pathlib import Path

from psiarena.formats.writers.table import write_table
from psiarena.store.study import Study, open_study
from psiarena.workflows.importing.loading import load_transcripts
from psiarena.workflows.importing.ratings.loading import load_ratings
from psiarena.workflows.importing.ratings.options import RatingOptions
from psiarena.workflows.importing.sources import ImportOptions, read_sources

TRANSCRIPTS, UTTERANCES, RATINGS = 10_000, 50, 1_000_000
LANGUAGES = [
    (("咨询师：", "来访者："), "最近 工作 压力 很大， 晚上 总是 睡不着。 你 愿意 多说 一些 吗？ 听起来 不容易", ""),
    (("Therapist: ", "Client: "), "work has been hard, and I cannot sleep. Tell me more about that feeling", " "),
]
Turns = list[tuple[str, str]]


def conversation(number: int) -> Turns:
    labels, words, gap = LANGUAGES[number % 2]
    chance = random.Random(number)
    return [(labels[n % 2], gap.join(chance.choices(words.split(), k=30))) for n in range(UTTERANCES)]


def write_texts(folder: Path, count: int) -> Path:
    (folder / "texts").mkdir()
    for number in range(count):
        text = "".join(f"{label}{said}\n" for label, said in conversation(number))
        (folder / "texts" / f"s{number}.txt").write_text(text, "utf-8")
    return folder / "texts"


def write_messages(folder: Path, count: int) -> Path:
    with (folder / "chats.jsonl").open("w", encoding="utf-8") as file:
        for number in range(count):
            turns = enumerate(conversation(number))
            messages = [{"role": ("assistant", "user")[n % 2], "content": said} for n, (_label, said) in turns]
            file.write(json.dumps({"id": f"s{number}", "messages": messages}, ensure_ascii=False) + "\n")
    return folder / "chats.jsonl"


def write_utterances(folder: Path, count: int) -> Path:
    rows = ((f"s{n}", label.strip(":： "), said) for n in range(count) for label, said in conversation(n))
    write_table(folder / "talk.csv", ("session", "speaker", "text"), rows)
    return folder / "talk.csv"


def write_ratings(folder: Path, count: int) -> Path:
    rows = ((f"run/{n // 99}", f"item_{n % 33}", f"评分者{n // 33 % 3}", "human", n % 5) for n in range(count))
    write_table(folder / "ratings.csv", ("session", "dimension", "rater", "kind", "score"), rows)
    return folder / "ratings.csv"


def parse_bare(path: Path) -> dict[str, Turns]:
    parsed: dict[str, Turns] = {}
    if path.is_dir():
        for file in path.iterdir():
            lines = file.read_text("utf-8").replace("：", ": ").splitlines()
            parsed[file.stem] = [line.partition(": ")[::2] for line in lines]
        return parsed
    with path.open(encoding="utf-8-sig", newline="") as lines_in:
        if path.suffix == ".jsonl":
            chats = map(json.loads, lines_in)
            return {chat["id"]: [(said["role"], said["content"]) for said in chat["messages"]] for chat in chats}
        next(lines_in)
        for session, speaker, text in csv.reader(lines_in):
            parsed.setdefault(session, []).append((speaker, text))
    return parsed


def insert_sessions(study: Study, count: int) -> None:
    study.insert("runs", name="run", settings="{}")
    sql = "INSERT INTO sessions (id, uid, run, name, subject, confidential) VALUES (?1, ?1, 1, ?1, ?1, 1)"
    study.write_many(sql, ((number,) for number in range(count)))


def bare_transcripts(path: Path, study_path: Path) -> None:
    parsed = parse_bare(path)
    with open_study(study_path, create=True) as study, study.transaction():
        insert_sessions(study, len(parsed))
        rows = ((key, n, *said) for key, turns in enumerate(parsed.values()) for n, said in enumerate(turns))
        study.write_many("INSERT INTO turns (session, position, speaker, text) VALUES (?, ?, ?, ?)", rows)


def bare_ratings(path: Path, study_path: Path) -> None:
    sessions: dict[str, int] = {}
    raters: dict[str, int] = {}
    with path.open(encoding="utf-8-sig", newline="") as file:
        next(file)
        rows = [
            (sessions.setdefault(session, len(sessions)), dimension, raters.setdefault(rater, len(raters)), score)
            for session, dimension, rater, _kind, score in csv.reader(file)
        ]
    with open_study(study_path, create=True) as study, study.transaction():
        insert_sessions(study, len(sessions))
        study.write_many("INSERT INTO raters (name, id, kind) VALUES (?, ?, 'human')", raters.items())
        sql = """INSERT INTO ratings (session, dimension, rater, score, uid, rubric, condition, repeat, status, imported,
                 replaces, cited, created, reason) VALUES (?, ?, ?, ?, 0, 1, 'blind', 0, 'scored', 1, '', '', 0, '')"""
        study.write_many(sql, rows)


def our_transcripts(path: Path, study_path: Path) -> None:
    summary = load_transcripts(study_path, read_sources([path], ImportOptions()), ImportOptions(), preview=False)
    assert {session.utterance_count for session in summary.sessions} == {UTTERANCES} and not summary.errors


def our_ratings(path: Path, study_path: Path) -> None:
    load_ratings(study_path, path, RatingOptions(scale="0-4"), preview=False)


CASES: dict[str, tuple[Callable[[Path, int], Path], int, str]] = {
    "transcripts, a .txt each": (write_texts, TRANSCRIPTS, "transcripts"),
    "transcripts in .jsonl": (write_messages, TRANSCRIPTS, "transcripts"),
    "transcripts in .csv": (write_utterances, TRANSCRIPTS, "transcripts"),
    "ratings in .csv": (write_ratings, RATINGS, "ratings"),
}


def measure_here(function: str, path: str, study_path: str) -> None:
    import_module("sqlite_utils")  # which both sides load to create a study
    start = time.process_time()
    globals()[function](Path(path), Path(study_path))
    seconds, peak = time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    with open_study(Path(study_path)) as study:
        stored = study.value("SELECT (SELECT count(*) FROM turns) + (SELECT count(*) FROM ratings)")
    print(json.dumps([seconds, peak / (2**20 if sys.platform == "darwin" else 2**10), stored]))


def measure(function: str, path: Path, study_path: Path) -> list[float]:
    return list(json.loads(subprocess.check_output([sys.executable, __file__, function, path, study_path])))


def main(share: float) -> None:
    print("| Input | Baseline, s of CPU | Import, s of CPU | Ratio | Peak MB | Second import, s (MB) |")
    print("|---|---|---|---|---|---|")
    for title, (write, full, kind) in CASES.items():
        for count in (round(full * share / 4), round(full * share)):
            with tempfile.TemporaryDirectory() as name:
                folder = Path(name)
                path = write(folder, count)
                bare = measure(f"bare_{kind}", path, folder / "bare.db")
                ours, again = (measure(f"our_{kind}", path, folder / "ours.db") for _time in range(2))
            assert bare[2] == ours[2] == again[2]
            figures = f"{bare[0]:.2f} | {ours[0]:.2f} | {ours[0] / bare[0]:.1f} | {ours[1]:.0f}"
            print(f"| {count:,} {title} | {figures} | {again[0]:.2f} ({again[1]:.0f}) |", flush=True)


if __name__ == "__main__":
    measure_here(*sys.argv[1:]) if len(sys.argv) == 4 else main(float(sys.argv[1]) if sys.argv[1:] else 1)
