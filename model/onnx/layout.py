"""Sequences laid end to end, and how to run a padded operator over them in bounded memory."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from chaintag.model.onnx.builder import Tensor, cond, constant, nodes, op, repeat, zeros

_FEW_CELLS = 256  # a group of up to so many costs less than a further turn of the loop


class Sequences:
    """Where each item of the flat layout stands. Sequences may be empty."""

    def __init__(self, lengths: Tensor) -> None:
        self.lengths, self.count = lengths, lengths.rows()
        self.ends = op.CumSum(lengths, 0)
        self.starts, self.total = self.ends - lengths, self.ends.part(-1)
        self.items = up_to(self.total)
        # The number of sequences that end at or before each item.
        endings = sums(zeros(self.count, np.int64, 1), self.ends, self.total + 1)
        self.segment_ids = op.CumSum(endings.part(0, -1), 0)
        self.time = self.items - self.starts.at(self.segment_ids)
        self.remaining = (self.ends - 1).at(self.segment_ids) - self.items
        self.is_alone = self.count.equals(1)
        self.is_first, self.is_last = self.time.equals(0), self.remaining.equals(0)

    def sum(self, flat: Tensor) -> Tensor:
        return sums(flat, self.segment_ids, self.count)


class Group:
    """Some sequences of about the same length, padded with their own last items."""

    def __init__(self, starts: Tensor, lengths: Tensor, longest: Tensor, is_small: bool = False) -> None:
        self.is_small = is_small  # known when the graph is built: the batch is one sentence, or a few words
        self.lengths, self.starts, self.lasts = lengths, starts, starts + lengths - 1
        self._steps = up_to(longest).with_axis(1)
        self.items = (starts + self._steps).at_most(
            self.lasts
        )  # [time, sequences]: places in the flat layout

    @cached_property
    def items_backwards(self) -> Tensor:
        return (self.lasts - self._steps).at_least(self.starts)

    def reversed(self, padded: Tensor) -> Tensor:
        return op.ReverseSequence(padded, self.lengths, time_axis=0, batch_axis=1)


Work = Callable[[Group], Sequence[Tensor]]


def for_each_sequence(sequences: Sequences, work: Work, cells: int, fill: float) -> list[Tensor]:
    """`work` gives arrays with a row for each sequence of a group. No sequence may be empty."""

    def grouped() -> list[Tensor]:
        order, results = _in_groups(sequences.starts, sequences.lengths, work, cells, fill)
        places = op.ScatterElements(order, order, up_to(sequences.count))
        return [each[places] for each in results]

    longest = op.ReduceMax(sequences.lengths)
    is_small = longest * sequences.count <= _FEW_CELLS
    return cond(is_small, lambda: work(Group(sequences.starts, sequences.lengths, longest, True)), grouped)


def for_each_item(
    sequences: Sequences, work: Work, cells: int, fill: float, lengths: Tensor | None = None
) -> list[Tensor]:
    """`work` gives arrays `[time * sequences, ...]` for a group, and this their rows for the flat items.

    `lengths` can leave sequences out, though not all, by giving them 0. Their items get arbitrary rows.
    """

    def with_items(group: Group) -> list[Tensor]:
        return [group.items.reshape(-1), *work(group)]

    def grouped() -> list[Tensor]:
        _, (items, *results) = _in_groups(
            sequences.starts, lengths or sequences.lengths, with_items, cells, fill
        )
        # Padding repeats an item after its own cell, so the first cell is the one.
        size = items.rows()
        cell = op.ScatterElements(op.Expand(size - 1, sequences.total), items, up_to(size), reduction="min")
        return [each[cell] for each in results]

    def alone() -> Sequence[Tensor]:
        return work(Group(sequences.starts, sequences.lengths, sequences.total, True))

    return cond(sequences.is_alone, alone, grouped)


def _in_groups(
    starts: Tensor, lengths: Tensor, work: Work, cells: int, fill: float
) -> tuple[Tensor, list[Tensor]]:
    """The sequences' order, longest first, and the joined results of `work` on those that are not empty.

    A group has one sequence or at most `cells` cells. Unless it is small, its shortest sequence has at
    least `fill` of the length of its longest. So time and memory follow the number of items.
    """
    lengths, order = nodes("TopK", lengths, lengths.rows(), dtypes=[np.int64] * 2)
    starts, count = starts.at(order), _count(lengths > 0)

    def next_group(done: Tensor) -> list[Tensor]:
        longest = lengths.at(done)
        few, most = (constant(each) // longest for each in (min(_FEW_CELLS, cells), cells))
        alike = _count(lengths.part(done, done + most) * 100 >= longest * round(100 * fill))
        end = (done + op.Max(alike, few, 1)).at_most(count)
        return [end < count, end, *work(Group(starts.part(done, end), lengths.part(done, end), longest))]

    return order, repeat(next_group, constant([0]))


class Runs:
    """Keys in rising order, where equal ones form runs. Sorting is several times as fast as `Unique`."""

    def __init__(self, keys: Tensor) -> None:
        ordered, self.order = nodes("TopK", keys, keys.rows(), dtypes=[np.int64] * 2, largest=0)
        begins = op.Concat([True], ordered.part(1) > ordered.part(0, -1), axis=0)
        self.starts = places_of(begins)  # of each run, in `order`
        runs = op.CumSum(begins.cast(np.int64), 0) - 1
        self.of_key = op.ScatterElements(runs, self.order, runs)


def up_to(end: Tensor) -> Tensor:
    return op.Range(0, op.Squeeze(end), 1)


def sums(values: Tensor, groups: Tensor, count: Tensor) -> Tensor:
    """The sum of the `values [items]` in each of `count` groups."""
    return op.ScatterElements(zeros(count, values.dtype), groups, values, reduction="add")


def running_sums(rows: Tensor) -> Tensor:
    """The sum before each row. In float64, other rows do not blur a difference of two.

    ONNX Runtime's own ways to add up groups of rows are slow (ScatterElements), or race (ScatterND).
    """
    return op.CumSum(rows.cast(np.float64), 0, exclusive=1)


def places_of(mask: Tensor) -> Tensor:
    return op.Squeeze(op.NonZero(mask), [0])


def _count(mask: Tensor) -> Tensor:
    return op.Shape(op.NonZero(mask), start=1)
