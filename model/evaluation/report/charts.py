"""The points and axes of the report's line charts. The page draws them as SVG."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from chaintag.model.core.info import ModelInfo
from chaintag.model.evaluation.reliability import Reliability


@dataclass(frozen=True)
class Axis:
    title: str
    ticks: list[float]

    @classmethod
    def around(cls, title: str, values: Sequence[float], smallest_step: float = 1e-6) -> "Axis":
        """With ticks at a round step: 1, 2 or 5 times a power of ten."""
        low, high = min(values), max(values)
        rough = max((high - low or abs(high) / 10) / 6, smallest_step)
        power = 10 ** math.floor(math.log10(rough))
        step = next(factor * power for factor in (1, 2, 5, 10) if factor * power >= rough)
        last = math.ceil(high / step)
        first = min(math.floor(low / step), last - 1)
        return cls(title, [round(index * step, 8) for index in range(first, last + 1)])

    def share(self, value: float) -> float:
        """How far along the axis a value lies, from 0 to 1."""
        return (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])


@dataclass(frozen=True)
class Chart:
    x: Axis
    y: Axis
    points: list[tuple[float, float]]
    diagonal: bool = False
    ranges: Sequence[tuple[float, float, float]] = ()  # x, and the low and high end of its interval


def calibration_chart(calibration: Reliability) -> Chart:
    points = [(100 * part.confidence, 100 * part.accuracy) for part in calibration.bins]
    ticks = Axis.around("", [min(map(min, points)), 100], smallest_step=1).ticks
    return Chart(Axis("Confidence, %", ticks), Axis("Right, %", ticks), points, diagonal=True)


def training_curves(info: ModelInfo) -> list[Chart]:
    dev_title = "Dev F1, %" if info.has_entities else "Dev accuracy, %"
    curves = []
    for key, title, scale in (("dev_score", dev_title, 100), ("loss", "Training loss", 1)):
        rows = [row for row in info.history if row.get(key) is not None and math.isfinite(row[key])]
        if rows:
            epochs, values = [row["epoch"] for row in rows], [scale * row[key] for row in rows]
            axes = Axis.around("Epoch", epochs, smallest_step=1), Axis.around(title, values)
            curves.append(Chart(*axes, list(zip(epochs, values, strict=True))))
    return curves
