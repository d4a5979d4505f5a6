"""A binary min-heap in an array, for compiled code. Numba's `heapq` is slow to compile and run.

Each row is a key and an item. Row 0 holds the count, and the least key is in row 1.
"""

import math

from maps.arrays import Floats
from maps.compiler import kernel


@kernel
def clear(heap: Floats) -> None:
    heap[0, 0] = 0


@kernel
def least(heap: Floats) -> float:
    """Infinite if the heap is empty."""
    return float(heap[1, 0]) if heap[0, 0] else math.inf


@kernel
def push(heap: Floats, key: float, item: int) -> bool:
    """False if the heap is full."""
    if heap[0, 0] + 1 >= len(heap):
        return False
    heap[0, 0] += 1
    row = int(heap[0, 0])
    while row > 1 and heap[row >> 1, 0] > key:
        heap[row, 0], heap[row, 1] = heap[row >> 1, 0], heap[row >> 1, 1]
        row >>= 1
    heap[row, 0], heap[row, 1] = key, item
    return True


@kernel
def pop(heap: Floats) -> int:
    """The item with the least key."""
    item, last, row = int(heap[1, 1]), int(heap[0, 0]), 1
    heap[0, 0] -= 1
    while 2 * row < last:
        child = 2 * row + (heap[2 * row + 1, 0] < heap[2 * row, 0])
        if heap[child, 0] >= heap[last, 0]:
            break
        heap[row, 0], heap[row, 1] = heap[child, 0], heap[child, 1]
        row = child
    heap[row, 0], heap[row, 1] = heap[last, 0], heap[last, 1]
    return item
