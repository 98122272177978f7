"""Sequences of different lengths, laid out so that a loop over time computes no padding.

Three layouts of the sequences `ab` and `cde`:

    padded   [[a, b, 0], [c, d, e]]
    flat     [a, b, c, d, e]
    packed   [c, a, d, b, e]    step by step, longest sequence first; backwards, [e, b, d, a, c]
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import tensorflow as tf

from chaintag.model.neural.private_apis import never_inlined

T = TypeVar("T")
Tensors = Sequence[tf.Tensor]

# oneDNN compiles a kernel for each new matrix shape, which takes milliseconds. So row counts are
# rounded up to one of these buckets, at most a quarter apart.
_ROW_COUNTS = [0, 1, 2, 4, 6, *(factor << shift for shift in range(1, 28) for factor in (4, 5, 6, 7))]


def round_up(counts: tf.Tensor) -> tf.Tensor:
    allowed = tf.constant(_ROW_COUNTS)
    return tf.gather(allowed, search(allowed, counts))


def search(ordered: tf.Tensor, values: tf.Tensor) -> tf.Tensor:
    """For each of `values`, how many of `ordered` are smaller: `tf.searchsorted` in fewer operations."""
    found = tf.raw_ops.LowerBound(sorted_inputs=tf.expand_dims(ordered, 0), values=tf.expand_dims(values, 0))
    return tf.reshape(found, [-1])


class Sequences:
    """Where each item of the flat layout stands."""

    def __init__(self, lengths: tf.Tensor) -> None:
        self.lengths = lengths  # [sequences]
        self.count = tf.size(lengths)
        self.longest = tf.maximum(tf.reduce_max(lengths), 1)
        self.last = tf.cumsum(lengths) - 1  # [sequences]
        self.items = tf.range(tf.reduce_sum(lengths))
        self.segment_ids = search(self.last, self.items)  # [items]: its sequence
        self.remaining = tf.gather(self.last, self.segment_ids) - self.items  # [items]: how many follow it
        self.time = tf.gather(lengths - 1, self.segment_ids) - self.remaining  # [items]
        self._cells = tf.stack([self.segment_ids, self.time], axis=1)

    def pad(self, flat: tf.Tensor, width: tf.Tensor | None = None) -> tf.Tensor:
        shape = [self.count, self.longest if width is None else width, *flat.shape[1:]]
        return tf.scatter_nd(self._cells, flat, shape)

    def flatten(self, padded: tf.Tensor) -> tf.Tensor:
        return tf.gather_nd(padded, self._cells)

    def sum(self, flat: tf.Tensor) -> tf.Tensor:
        return tf.math.unsorted_segment_sum(flat, self.segment_ids, self.count)


@dataclass
class Steps:
    """A matrix for each step. Unlike a `tf.TensorArray`, its handle can be returned from a function."""

    handle: tf.Tensor
    spec: tf.TensorSpec

    @staticmethod
    def reserve(spec: tf.TensorSpec, steps: tf.Tensor) -> tf.Tensor:
        return tf.raw_ops.TensorListReserve(
            element_shape=[-1, spec.shape[1]], num_elements=steps, element_dtype=spec.dtype
        )

    def read(self, time: tf.Tensor) -> tf.Tensor:
        item = tf.raw_ops.TensorListGetItem(
            input_handle=self.handle, index=time, element_shape=-1, element_dtype=self.spec.dtype
        )
        item.set_shape(self.spec.shape)
        return item

    def concat(self) -> tf.Tensor:
        with tf.device("CPU:0"):
            packed, _ = tf.raw_ops.TensorListConcat(
                input_handle=self.handle, element_dtype=self.spec.dtype, element_shape=self.spec.shape
            )
        packed.set_shape(self.spec.shape)
        return packed


class Packing:
    """The packed layout. With `bucketed`, steps have spare slots, which come after a sequence's end."""

    def __init__(self, sequences: Sequences, bucketed: bool = False) -> None:
        lengths, order = tf.math.top_k(sequences.lengths, sequences.count)
        rank = tf.gather(tf.math.invert_permutation(order), sequences.segment_ids)
        self._steps = sequences.longest
        widths = search(-lengths, -tf.range(self._steps))  # how many sequences are longer than each step
        self._widths = round_up(widths) if bucketed else widths
        self._offsets = tf.cumsum(self._widths, exclusive=True)
        self._slots = tf.reduce_sum(self._widths, keepdims=True)
        # The slot of each flat item, reading forwards and backwards.
        self.forward = tf.gather(self._offsets, sequences.time) + rank
        self.backward = tf.gather(self._offsets, sequences.remaining) + rank

    def pack(self, flat: tf.Tensor, slots: tf.Tensor) -> tf.Tensor:
        """`[items, size]` in the order of `forward` or `backward`. `tf.gather` with them undoes it."""
        return tf.scatter_nd(tf.expand_dims(slots, 1), flat, tf.concat([self._slots, flat.shape[1:]], 0))

    def scan(
        self,
        step: Callable[[Tensors, Tensors], tuple[Tensors, Tensors]],
        inputs: Sequence[tf.Tensor | Steps],
        state: Sequence[tf.TensorSpec],
        outputs: Sequence[tf.TensorSpec],
        reverse: bool = False,
    ) -> list[Steps]:
        """Run `step(state, inputs) -> (state, outputs)` over time. All are matrices; states start at 0.

        Inputs are packed, or the outputs of another scan; `concat()` makes an output packed. Each
        operation in the loop has a fixed cost, so the bounds of the slices are worked out before it.
        """
        begins = tf.pad(tf.expand_dims(self._offsets, 1), [[0, 0], [0, 1]])
        sizes = tf.pad(tf.expand_dims(self._widths, 1), [[0, 0], [0, 1]], constant_values=-1)
        growth = self._widths - tf.pad(self._widths[1:], [[0, 1]])
        paddings = tf.pad(tf.reshape(growth, [-1, 1, 1]), [[0, 0], [0, 1], [1, 0]])

        def body(time: tf.Tensor, carried: Tensors, written: Tensors) -> tuple[tf.Tensor, Tensors, Tensors]:
            begin, size = _row(begins, time), _row(sizes, time)
            if reverse:
                padding = _row(paddings, time)
                resized = [tf.pad(each, padding) for each in carried]
            else:
                resized = [tf.slice(each, [0, 0], size) for each in carried]
            for each, spec in zip(resized, state, strict=True):
                each.set_shape(spec.shape)
            sliced = [
                each.read(time) if isinstance(each, Steps) else _rows(each, begin, size) for each in inputs
            ]
            carried, results = step(resized, sliced)
            written = [
                tf.raw_ops.TensorListSetItem(input_handle=handle, index=time, item=each)
                for handle, each in zip(written, results, strict=True)
            ]
            return time + (-1 if reverse else 1), list(carried), written

        def loop() -> Tensors:
            rows = 0 if reverse else self._widths[0]
            start = (
                self._steps - 1 if reverse else tf.constant(0),
                [tf.zeros([rows, spec.shape[1]], spec.dtype) for spec in state],
                [Steps.reserve(spec, self._steps) for spec in outputs],
            )
            return tf.while_loop(
                lambda time, *_: time >= 0 if reverse else time < self._steps,
                body,
                start,
                shape_invariants=(
                    tf.TensorShape([]),
                    [spec.shape for spec in state],
                    [tf.TensorShape([])] * len(outputs),
                ),
            )[2]

        return list(map(Steps, on_one_thread(loop), outputs))


def on_one_thread(work: Callable[[], T]) -> T:
    """Run small operations as one unit on one CPU thread, with no gradient.

    The usual executor hands operations from thread to thread, which costs more than these take.
    Whole units, such as the two directions of an LSTM, still run side by side. A unit must hold no
    `tf.cond`, which would wait for a second thread that a single core does not have.
    """
    if tf.executing_eagerly():
        return work()
    unit = never_inlined(work)
    with tf.device("CPU:0"), tf.experimental.function_executor_type("SINGLE_THREADED_EXECUTOR"):
        return unit()


def matrix(columns: int, dtype: tf.DType = tf.float32) -> tf.TensorSpec:
    return tf.TensorSpec([None, columns], dtype)


def _rows(packed: tf.Tensor, begin: tf.Tensor, size: tf.Tensor) -> tf.Tensor:
    rows = tf.slice(packed, begin, size)
    rows.set_shape([None, packed.shape[1]])
    return rows


def _row(table: tf.Tensor, index: tf.Tensor) -> tf.Tensor:
    return tf.raw_ops.Gather(params=table, indices=index)  # unlike GatherV2, it has no axis to feed
