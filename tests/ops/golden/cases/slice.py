import numpy as np
from harness import case, exact
from inputs import MOVED_TYPES, Noise, i32, i64, iota

for dtype in MOVED_TYPES:
    exact("Slice", [iota(2, 3, dtype=dtype), [0, 1], [2, 2]])
    exact("StridedSlice", [iota(2, 3, dtype=dtype), [0, 2], [2, -4], [1, -2]])

x = iota(2, 3, 4)
exact("Slice", [x, i64([1, 0, 1]), i64([-1, 2, -1])])
exact("Slice", [x, [0, 0, 0], [-1, -1, -1]])
exact("Slice", [x, [0, 3, 0], [2, -1, 4]])
exact("Slice", [iota(0, 2), [0, 1], [0, 1]])
exact("Slice", [iota(), i32([]), i32([])])
exact("Slice", [Noise(300, 200), [7, 3], [290, 190]])
case("Slice", [x, [0, 2, 0], [1, 2, 1]]).fails("axis 1 of [2,3,4]: begin 2 and size 2")
case("Slice", [x, [0, -1, 0], [1, 1, 1]]).fails("out of range")
case("Slice", [x, [0, 4, 0], [1, -1, 1]]).fails("out of range")
case("Slice", [x, [0, 0, 0], [1, -2, 1]]).fails("out of range")
case("Slice", [x, [0, 0], [1, 1]]).fails("begin must have shape [3]")

row = iota(5)
for begin in (-7, -5, -1, 0, 2, 5, 7):
    for end, stride in [(7, 1), (-1, 2), (3, 3), (-7, -1), (0, -2), (5, -1)]:
        exact("StridedSlice", [row, [begin], [end], [stride]])
for stride in (2, -2, 2**62, -(2**62)):
    exact("StridedSlice", [row, i64([1]), i64([3]), i64([stride])], begin_mask=1, end_mask=1)
exact("StridedSlice", [row, i64([-(2**63)]), i64([2**63 - 1]), i64([1])])
exact("StridedSlice", [row, [3], [0], [1]], shrink_axis_mask=1, begin_mask=1)
exact("StridedSlice", [row, [-1], [0], [2]], shrink_axis_mask=1)
exact("StridedSlice", [x, i32([]), i32([]), i32([])])
exact("StridedSlice", [x, [1], [2], [1]], ellipsis_mask=4, new_axis_mask=2)
exact("StridedSlice", [iota(), [0], [0], [1]], new_axis_mask=1)
exact("StridedSlice", [iota(), [0], [0], [1]], ellipsis_mask=1)
exact("StridedSlice", [iota(0, 3), [0, 1], [0, 0], [-1, 1]], begin_mask=1, end_mask=3)
exact("StridedSlice", [Noise(300, 200, 3), [0, 0], [0, 0], [-1, 2]], begin_mask=3, end_mask=3)

# Every mask with every other, overlapping bits included.
random = np.random.RandomState(0)
for _ in range(80):
    count = random.randint(1, 5)
    masks = {f"{name}_mask": random.randint(2**count) for name in ("begin", "end", "shrink_axis")}
    masks["ellipsis_mask"] = 1 << random.randint(count + 2) >> 2
    masks["new_axis_mask"] = random.randint(2**count) & random.randint(2**count)
    strides = random.choice([1, 1, 2, -1, -2], count)
    masks["shrink_axis_mask"] &= sum(1 << i for i in range(count) if strides[i] > 0)
    begin = random.randint(-2, 2, count)
    end = begin + np.sign(strides) * random.randint(1, 4, count)
    exact("StridedSlice", [iota(2, 3, 2, 3), i32(begin), i32(end), i32(strides)], **masks)

case("StridedSlice", [row, [0], [1], [0]]).fails("the stride must not be 0")
case("StridedSlice", [row, [5], [6], [1]], shrink_axis_mask=1).fails("index 5 is out of range")
case("StridedSlice", [row, [-6], [0], [1]], shrink_axis_mask=1).fails("index -6 is out of range")
case("StridedSlice", [row, [1], [0], [-1]], shrink_axis_mask=1).fails("positive stride")
case("StridedSlice", [row, [0, 0], [1, 1], [1, 1]]).fails("2 indices are too many for [5]")
case("StridedSlice", [iota(), [0], [1], [1]]).fails("too many")
case("StridedSlice", [x, [0, 0], [1, 1], [1, 1]], ellipsis_mask=3).fails("only one ellipsis")
case("StridedSlice", [x, [0, 0], [1], [1, 1]]).fails("end must have shape [2]")
case("StridedSlice", [x, [0] * 40, [1] * 40, [1] * 40]).fails("over the limit")

# A start is clamped, even a negative one.
for start in [[1, 1], [0, 2], [9, -3], [2**31 - 1, -(2**31)]]:
    exact("XlaDynamicSlice", [iota(3, 4), start, [2, 2]])
    exact("XlaDynamicUpdateSlice", [iota(3, 4), iota(2, 2, start=50), start])
for dtype in [np.bool_, np.int64, np.float16]:
    exact("XlaDynamicSlice", [iota(2, 3, 2, dtype=dtype), i64([1, 1, 1]), i64([1, 2, 2])])
    exact("XlaDynamicUpdateSlice", [iota(4, dtype=dtype), iota(2, dtype=dtype, start=7), i64([1])])
exact("XlaDynamicSlice", [iota(3, 4), [1, 1], [0, 2]])
exact("XlaDynamicUpdateSlice", [iota(3, 4), iota(0, 2), [1, 1]])
case("XlaDynamicSlice", [iota(3), [0], [4]]).fails("does not fit")
case("XlaDynamicSlice", [iota(3), [0, 0], [1]]).fails("must have shape [1]")
case("XlaDynamicUpdateSlice", [iota(3), iota(4), [0]]).fails("does not fit")
case("XlaDynamicUpdateSlice", [iota(3), iota(1, 1), [0]]).fails("does not fit")
