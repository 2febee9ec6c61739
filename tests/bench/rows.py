"""Figures, as rows of Markdown tables."""

from dataclasses import dataclass
from statistics import median

Samples = list[float]

HEAD = "| What | labctl | Baseline | Ratio | Target |\n|---|---|---|---|---|"
HEAD_AGAINST = "| What | labctl | Baseline | Ratio | Earlier | Its ratio | Against it |\n|---|---|---|---|---|---|---|"


@dataclass
class Row:
    what: str
    ours: Samples
    # Without a baseline, the target is a limit on `ours`.
    theirs: Samples
    target: float | None
    unit: str

    def ratio(self) -> str:
        return f"{median(self.ours) / median(self.theirs):.2f}" if self.theirs else ""

    def figures(self) -> tuple[str, ...]:
        return self.what, spread(self.ours, self.unit), spread(self.theirs, self.unit), self.ratio()

    def line(self) -> str:
        reached = median(self.ours) / median(self.theirs) if self.theirs else max(self.ours)
        verdict = "" if self.target is None else f"{self.target}: {'met' if reached <= self.target else 'MISSED'}"
        return cells(*self.figures(), verdict)

    def line_against(self, earlier: "Row") -> str:
        change = f"{median(self.ours) / median(earlier.ours):.2f}"
        return cells(*self.figures(), spread(earlier.ours, self.unit), earlier.ratio(), change)


def pooled(rounds: tuple[Row, ...]) -> Row:
    """One row with the samples of all its rounds."""
    ours = [sample for row in rounds for sample in row.ours]
    theirs = [sample for row in rounds for sample in row.theirs]
    return Row(rounds[0].what, ours, theirs, rounds[0].target, rounds[0].unit)


def cells(*texts: str) -> str:
    return f"| {' | '.join(texts)} |"


def spread(samples: Samples, unit: str) -> str:
    if not samples:
        return ""
    if unit == "s" and median(samples) < 1:
        return spread([sample * 1000 for sample in samples], "ms")
    digits = 2 if unit == "s" else 0
    low, middle, high = (f"{pick(samples):.{digits}f}" for pick in (min, median, max))
    return f"{middle} {unit} ({low} to {high})"
