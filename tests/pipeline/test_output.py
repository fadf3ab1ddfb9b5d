"""What a run shows of itself, in a terminal and in a log."""

import fcntl
import os
import pty
import struct
import subprocess
import termios
from contextlib import suppress

from running import command, snakemake, tiny_config

FAULTY = """
def loss(scores, labels):
    raise RuntimeError("the loss gave up")
"""


def test_a_log_gets_a_few_lines_and_the_table_unless_a_flag_asks_for_all(tmp_path):
    lines = snakemake(tmp_path).stdout.splitlines()
    assert len(lines) < 35 and sum("jobs done" in line for line in lines) == 4
    assert (tmp_path / "results/tables/tiny.md").read_text() in "\n".join(lines)
    assert "Tables: results/tables/tiny.tex, each also as .md and .csv" in lines
    assert "rule train:" in max(tmp_path.glob(".snakemake/log/*")).read_text()
    assert "rule table:" in snakemake(tmp_path, "--printshellcmds", "--forcerun", "table").stdout


def test_a_terminal_gets_a_bar_and_a_failed_jobs_own_message_once_in_red(tmp_path):
    (tmp_path / "faulty.py").write_text(FAULTY)
    config = tiny_config() | {"methods": {"faulty": {"risk": "faulty:loss"}}}
    tiny = config["experiments"]["tiny"]
    tiny.update(methods=["faulty"], settings=tiny["settings"][:1])
    screen, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, 100, 0, 0))
    with subprocess.Popen(
        command(tmp_path, config=config), cwd=tmp_path, stdout=terminal, stderr=terminal
    ) as run:
        os.close(terminal)
        shown = b""
        with suppress(OSError):  # Linux's way to end a terminal
            while part := os.read(screen, 4096):
                shown += part
    os.close(screen)
    text = shown.decode()
    assert run.returncode == 1 and " jobs, " in text and " left" in text
    assert text.count("\033[31mtrain failed; see results/logs/train/digits/faulty-") == 1
    assert text.count("RuntimeError: the loss gave up") == 1 and "stage.py train" not in text
