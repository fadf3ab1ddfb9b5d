"""A long job's checkpoint: its run, the global generators, and what the job has noted so far."""

import sys
import time
from pathlib import Path
from typing import Any

import cloudpickle
import torch

from complabel.errors import ComplabelError
from complabel.files import atomic_writer
from complabel.training.run import Run
from complabel.user_code import generator_states, set_generator_states

SECONDS = 30.0


class Checkpoint:
    """It is one pickle, so that a method's attributes come back whole and still share what they shared."""

    def __init__(self, path: Path, key: str) -> None:
        """`key` names the runs to train, which are fewer once another record holds some of the job's."""
        self.path, self._key, self._last = path, key, time.monotonic()
        self._saved: dict[str, Any] = {}
        self._can_save = True
        if path.exists():
            try:
                self._saved = torch.load(path, weights_only=False)
            except Exception as error:  # damaged bytes and other versions of a library fail in many ways
                print(f"cannot resume from {path} ({error!r:.200}), so the job starts again", file=sys.stderr)
        if self._saved.get("key") != key:
            self._saved = {}
        self.notes: dict[str, Any] = self._saved.pop("notes", {})

    def begin(self, title: str) -> None:
        """Start the clock of the job's next run."""
        self.title, self._started = title, time.process_time() - self._saved.get("seconds", 0)

    def seconds(self) -> float:
        """Return the run's processor time, with what it had before a kill."""
        return time.process_time() - self._started

    def resume(self, fresh: Run) -> Run:
        """Return the saved run in place of a fresh one, if there is one."""
        if not self._saved:
            return fresh
        saved, self._saved = self._saved, {}
        run = saved["run"]
        vars(run.feed).update(vars(fresh.feed))
        set_generator_states(saved["generators"], run.feed.inputs.device)
        print(f"{self.title}: resuming after step {run.step:,}", flush=True)
        return run

    def save_if_due(self, run: Run) -> None:
        if self._can_save and time.monotonic() >= self._last + SECONDS:
            self._save(run)
            self._last = time.monotonic()

    def _save(self, run: Run) -> None:
        state = {"key": self._key, "run": run, "notes": self.notes, "seconds": self.seconds()}
        state["generators"] = generator_states(run.feed.inputs.device)
        try:
            with atomic_writer(self.path) as file:
                torch.save(state, file, cloudpickle)
        except Exception as error:  # a user's attribute can refuse in any way, and the run is worth more
            self._can_save = isinstance(error, ComplabelError)  # a full disk may pass
            print(f"cannot save a checkpoint, so a kill would lose this run: {error}", file=sys.stderr)
