"""What agents did, beside their answers: `agentic_meta.jsonl`, and each session's transcript."""

from pathlib import Path

from pytest_xrepotest.records import FORMAT_VERSION, Answer, TaskId, id_order
from pytest_xrepotest.results.layout import Output, folder_name
from pytest_xrepotest.store.files import write_atomically
from pytest_xrepotest.store.jsonl import Record, read_intact, write_records

META = "agentic_meta.jsonl"
TRANSCRIPTS = "transcripts"


def log_session(output: Output, folder: Path, task_id: TaskId, sample: int, answer: Answer) -> None:
    """A session takes minutes, so the file is simply written again after each."""
    if (session := answer.session) is None:
        return
    stem = f"{TRANSCRIPTS}/{folder_name(str(task_id), 100)}-sample{sample + 1}-round{answer.round}"
    transcript = folder / f"{stem}.ndjson"
    if transcript.exists() and transcript.read_bytes() != session.transcript.encode():
        with output.exclusive():
            output.copy_aside(transcript, "an earlier session")
    write_atomically(transcript, [session.transcript.encode()])
    if session.errors:
        write_atomically(folder / f"{stem}.log", [session.errors.encode()])
    row: Record = {
        "task_id": task_id,
        "wall_time_s": session.seconds,
        "cost_usd": answer.usage.reported_cost,
        "num_turns": session.turns,
        "exit_reason": session.ending,
        "claude_returncode": session.status,
        "batch_task_ids": [task_id],
        "sample": sample,
        "round": answer.round,
        "transcript": f"{stem}.ndjson",
        "format_version": FORMAT_VERSION,
    }
    with output.exclusive():
        path = folder / META
        rows = {each.get("transcript"): each for each in (*(read_intact(path) if path.exists() else ()), row)}
        write_records(
            path, sorted(rows.values(), key=lambda each: (id_order(each["task_id"]), str(each.get("transcript"))))
        )
