import numpy as np
from harness import case, exact
from inputs import f32, floats

# Corners come in any order, so many of these are flipped.
BOXES = floats(40, 4, low=0, high=1)
SCORES = floats(40)
# Twins with equal scores, a box of no area, an overlap of exactly a half, and scores not finite.
ODD_BOXES = f32(
    [[0, 0, 1, 1], [0, 0, 1, 1], [0, 0, 0, 1], [0, 0, 1, 2], [5, 5, 6, 6], [7, 7, 8, 8]]
)
ODD_SCORES = f32([1, 1, 0.5, 0.5, np.nan, -np.inf])

for boxes, scores in [(BOXES, SCORES), (ODD_BOXES, ODD_SCORES), (floats(0, 4), floats(0))]:
    for most in [0, 3, 50]:
        exact("NonMaxSuppression", [boxes, scores, most])
        exact("NonMaxSuppressionV2", [boxes, scores, most, 0.2])
        exact("NonMaxSuppressionV3", [boxes, scores, most, 0.0, 0.5])
        for pads in [False, True]:
            attrs = {"pad_to_max_output_size": pads}
            exact("NonMaxSuppressionV4", [boxes, scores, most, 0.3, -1.0], **attrs)
            exact("NonMaxSuppressionV5", [boxes, scores, most, 0.3, -1.0, 0.0], **attrs)
            case("NonMaxSuppressionV5", [boxes, scores, most, 0.3, 0.1, 0.2], **attrs)
HALVES = [BOXES.astype(np.float16), SCORES.astype(np.float16), 8]
exact("NonMaxSuppressionV2", [*HALVES, np.float16(0.3)])
exact("NonMaxSuppressionV4", [*HALVES, 0.3, 0.0])
exact("NonMaxSuppressionV5", [*HALVES, *np.float16([0.3, 0, 0])])
exact("NonMaxSuppressionWithOverlaps", [floats(9, 9), floats(9), 5, 1.2, -1.0])
case("NonMaxSuppressionWithOverlaps", [floats(3, 4), floats(3), 5, 0.5, 0.0]).fails("overlaps")
case("NonMaxSuppressionV2", [BOXES, SCORES, 3, 1.5]).fails("iou_threshold must be in [0, 1]")
case("NonMaxSuppressionV2", [BOXES, floats(3), 3, 0.5]).fails("scores must have shape [40]")
case("NonMaxSuppressionV2", [floats(3, 3), floats(3), 3, 0.5]).fails("boxes must have shape")
case("NonMaxSuppressionV3", [BOXES, SCORES, -1, 0.5, 0.0]).fails("must not be negative")
case("NonMaxSuppressionV3", [BOXES, SCORES, 3, f32([0.5, 1]), 0.0]).fails("rank 0")
case("NonMaxSuppressionV5", [BOXES, SCORES, 3, 0.5, 0.0, -1.0]).fails("soft_nms_sigma")

# No two scores are equal, since TensorFlow does not define the order of ties.
CLASS_SCORES = (np.arange(60, dtype=np.float32) * 37 % 61 / 64).reshape(2, 10, 3)
for variants in [1, 3]:
    boxes = floats(2, 10, variants, 4, low=-0.2, high=1.2)
    for per_class, total in [(2, 8), (20, 5), (20, 30)]:
        for flag in [False, True]:
            inputs = [boxes, CLASS_SCORES, per_class, total, 0.2, 0.3]
            exact("CombinedNonMaxSuppression", inputs, pad_per_class=flag, clip_boxes=flag)
exact("CombinedNonMaxSuppression", [floats(1, 0, 1, 4), floats(1, 0, 2), 2, 3, 0.5, 0.0])
for variants, total, words in [(2, 3, "scores must have shape"), (1, 0, "must be positive")]:
    inputs = [floats(2, 10, variants, 4), CLASS_SCORES, 2, total, 0.5, 0.0]
    case("CombinedNonMaxSuppression", inputs).fails(words)

# More boxes than colours: inside, across each edge, outside, inverted and not finite.
OUTLINES = np.concatenate(
    [floats(2, 12, 2, low=-0.4, high=0.7), floats(2, 12, 2, low=0.3, high=1.4)], 2
)
ODD = f32([[[2, 2, 3, 3], [0.9, 0.1, 0.1, 0.9], [np.nan, 0.5, 0.5, 0.9], [0.2, 0.2, np.inf, 1]]])
for channels in [1, 3, 4]:
    canvas = np.full((2, 9, 7, channels), 7, np.float32)
    exact("DrawBoundingBoxes", [canvas, OUTLINES])
    exact("DrawBoundingBoxesV2", [canvas, OUTLINES, floats(5, 4)])
exact("DrawBoundingBoxes", [canvas[:1], ODD])
exact("DrawBoundingBoxes", [canvas, floats(2, 0, 4)])
exact("DrawBoundingBoxesV2", [canvas, OUTLINES, floats(0, 4)])
case("DrawBoundingBoxes", [canvas[..., :2], OUTLINES]).fails("1, 3 or 4 channels")
case("DrawBoundingBoxes", [canvas, ODD]).fails("boxes must have shape")
case("DrawBoundingBoxesV2", [canvas, OUTLINES, floats(2, 3)]).fails("at least 4 channels")

# So many boxes that they are ranked in several bands of scores, with ties across the bands' edges.
CORNERS = np.arange(400)[:, None] * [7, 11] % [5, 6]
CROWD = [f32(np.hstack([CORNERS, CORNERS + 3])), f32(np.arange(400) * 37 % 97)]
exact("NonMaxSuppressionV3", [*CROWD, 31, 0.9, 3.0])
case("NonMaxSuppressionV5", [*CROWD, 31, 0.9, 3.0, 0.5])
