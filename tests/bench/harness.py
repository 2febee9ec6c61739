"""Running and timing."""

import json
import os
import subprocess
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from rows import Row, Samples

Command = Sequence[str | Path]


class Bench:
    """A state folder of its own, in which commands run and are timed."""

    def __init__(self, labctl: Path, folder: Path, pairs: int, first_pair: int = 0) -> None:
        self.binary = labctl
        self.folder = folder
        self.pairs = pairs
        self.first_pair = first_pair
        self.rows: list[Row] = []
        self.tables: list[str] = []
        self.env = os.environ | {
            "LABCTL_STATE_DIR": str(folder / "state"),
            "KUBECACHEDIR": str(folder / "kubectl-cache"),
        }
        release = json.loads(self.output(self.labctl("download -o json")))["releases"][0]
        servers = Path(release["path"])
        etcd = next(servers.parent.glob("etcd-*"))
        self.env["PATH"] = os.pathsep.join([str(servers), str(etcd), os.environ["PATH"]])

    def labctl(self, line: str) -> list[str]:
        return [str(self.binary), "--offline", *line.split()]

    def output(self, command: Command) -> str:
        ran = subprocess.run(command, env=self.env, cwd=self.folder, capture_output=True, text=True, check=False)
        if ran.returncode != 0:
            raise SystemExit(f"{command} exited with {ran.returncode}\n{ran.stdout}{ran.stderr}")
        return ran.stdout

    def document(self, command: Command) -> Any:
        """What a command prints as JSON, whatever its verdict."""
        return json.loads(subprocess.run(command, env=self.env, cwd=self.folder, capture_output=True, check=False).stdout)

    def seconds(self, *commands: Command) -> float:
        started = time.perf_counter()
        for command in commands:
            self.output(command)
        return time.perf_counter() - started

    def do(self, *lines: str) -> float:
        return self.seconds(*map(self.labctl, lines))

    def point_kubectl_at_the_lab(self) -> None:
        self.env["KUBECONFIG"] = self.output(self.labctl("kubeconfig")).strip()

    def peak_megabytes(self, command: Command) -> float:
        """The process's own peak, which rusage would mix with its children's."""
        peak = 0.0
        quiet = subprocess.DEVNULL
        with subprocess.Popen(command, env=self.env, cwd=self.folder, stdout=quiet, stderr=quiet) as process:
            while process.poll() is None:
                for line in Path(f"/proc/{process.pid}/status").read_text().splitlines():
                    if line.startswith("VmHWM:"):
                        peak = int(line.split()[1]) * 1024 / 1e6
                time.sleep(0.002)
        if process.returncode != 0:
            raise SystemExit(f"{command} exited with {process.returncode}")
        return peak

    def alternate(
        self, ours: Callable[[], float], theirs: Callable[[], float], times: int = 1
    ) -> tuple[Samples, Samples]:
        """Each side goes first in every other pair."""
        samples: tuple[Samples, Samples] = ([], [])
        for pair in range(self.first_pair, self.first_pair + self.pairs * times):
            for side in (0, 1) if pair % 2 else (1, 0):
                samples[side].append((ours, theirs)[side]())
        return samples

    def report(self, what: str, samples: tuple[Samples, Samples], target: float | None, unit: str = "s") -> None:
        self.rows.append(Row(what, *samples, target, unit))

    def tear_down_all(self) -> None:
        for lab in (self.folder / "state/labs").glob("*"):
            subprocess.run(self.labctl(f"teardown --lab {lab.name}"), env=self.env, capture_output=True, check=False)
