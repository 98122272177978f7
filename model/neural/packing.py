"""Sequences of different lengths, laid out so that a loop over time computes no padding.

Three layouts of the sequences `ab` and `cde`:

    padded   [[a, b, 0], [c, d, e]]
    flat     [a, b, c, d, e]
    packed   [c, a, d, b, e]    step by step, longest sequence first; backwards, [e, b, d, a, c]
"""

from collections.abc import Callable, Sequence

import tensorflow as tf

Tensors = Sequence[tf.Tensor]

# oneDNN compiles a kernel for each new matrix shape, which takes milliseconds. So row counts are
# rounded up to one of these, at most a quarter apart.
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
        self.owner = search(self.last, self.items)  # [items]: its sequence
        self.remaining = tf.gather(self.last, self.owner) - self.items  # [items]: how many follow it
        self.time = tf.gather(lengths - 1, self.owner) - self.remaining  # [items]
        self._cells = tf.stack([self.owner, self.time], axis=1)

    def pad(self, flat: tf.Tensor, width: tf.Tensor | None = None) -> tf.Tensor:
        shape = [self.count, self.longest if width is None else width, *flat.shape[1:]]
        return tf.scatter_nd(self._cells, flat, shape)

    def flatten(self, padded: tf.Tensor) -> tf.Tensor:
        return tf.gather_nd(padded, self._cells)

    def sum(self, flat: tf.Tensor) -> tf.Tensor:
        return tf.math.unsorted_segment_sum(flat, self.owner, self.count)


class Packing:
    """The packed layout. With `rounded`, steps have spare slots, which come after a sequence's end."""

    def __init__(self, sequences: Sequences, rounded: bool = False) -> None:
        lengths, order = tf.math.top_k(sequences.lengths, sequences.count)
        rank = tf.gather(tf.math.invert_permutation(order), sequences.owner)
        self._steps = sequences.longest
        widths = search(-lengths, -tf.range(self._steps))  # how many sequences are longer than each step
        self._widths = round_up(widths) if rounded else widths
        self._offsets = tf.cumsum(self._widths, exclusive=True)
        self._slots = tf.reduce_sum(self._widths, keepdims=True)
        # The slot of each flat item, reading forwards and backwards.
        self.forward = tf.gather(self._offsets, sequences.time) + rank
        self.backward = tf.gather(self._offsets, sequences.remaining) + rank

    def pack(self, flat: tf.Tensor, slots: tf.Tensor) -> tf.Tensor:
        """`[items, size]` in the order of `forward` or `backward`. `tf.gather` with them undoes it."""
        return tf.scatter_nd(tf.expand_dims(slots, 1), flat, tf.concat([self._slots, flat.shape[1:]], 0))

    def previous(self, packed: tf.Tensor) -> tf.Tensor:
        """What the same sequence had one step earlier, and zeros at the first step."""
        first_width = self._widths[0]
        back = tf.repeat(tf.concat([[first_width], self._widths[:-1]], 0), self._widths)
        shifted = tf.pad(packed, [[first_width, 0], [0, 0]])
        return tf.gather(shifted, tf.range(self._slots[0]) + first_width - back)

    def scan(
        self,
        step: Callable[[Tensors, Tensors], tuple[Tensors, Tensors]],
        inputs: Tensors,
        state: Sequence[tf.TensorSpec],
        outputs: Sequence[tf.TensorSpec],
        reverse: bool = False,
    ) -> list[tf.Tensor]:
        """Run `step(state, inputs) -> (state, outputs)` over time. All are matrices; states start at 0.

        Each operation in the loop costs about a microsecond whatever its size, so the bounds of the
        slices are worked out before it.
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
            sliced = [tf.slice(each, begin, size) for each in inputs]
            for new, old in zip([*resized, *sliced], [*state, *inputs], strict=True):
                new.set_shape([None, old.shape[1]])
            carried, results = step(resized, sliced)
            written = [array.write(time, each) for array, each in zip(written, results, strict=True)]
            return time + (-1 if reverse else 1), list(carried), written

        rows = 0 if reverse else self._widths[0]
        arrays = [
            tf.TensorArray(spec.dtype, self._steps, infer_shape=False, element_shape=spec.shape)
            for spec in outputs
        ]
        _, _, arrays = tf.while_loop(
            lambda time, *_: time >= 0 if reverse else time < self._steps,
            body,
            (
                self._steps - 1 if reverse else tf.constant(0),
                [tf.zeros([rows, spec.shape[1]], spec.dtype) for spec in state],
                arrays,
            ),
            shape_invariants=(tf.TensorShape([]), [spec.shape for spec in state], [None] * len(arrays)),
            parallel_iterations=1,
        )
        return [tf.ensure_shape(array.concat(), spec.shape) for array, spec in zip(arrays, outputs, strict=True)]


def matrix(columns: int, dtype: tf.DType = tf.float32) -> tf.TensorSpec:
    return tf.TensorSpec([None, columns], dtype)


def _row(table: tf.Tensor, index: tf.Tensor) -> tf.Tensor:
    return tf.raw_ops.Gather(params=table, indices=index)  # unlike GatherV2, it has no axis to feed
