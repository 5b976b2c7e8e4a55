"""The innermost loop of the int16 matrix product, as portable LLVM vector code.

Numba's own vectorizer does not keep a tile of sums in registers, and torch's
integer product is only quick on processors with VNNI.
"""

import platform
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic

# x86 multiplies and adds neighbouring pairs in one instruction. Elsewhere it is
# quicker to keep a sum for each half of a pair, which takes twice the registers.
ADDS_PAIRS = platform.machine().lower() in ("x86_64", "amd64")
# The shape follows the processor that Numba compiles for, as its cache does.
*_, TARGET_FEATURES = cpu_target.target_context.codegen().magic_tuple()
if not ADDS_PAIRS:
    TILE_HEIGHT, TILE_WIDTH = 4, 8
elif "+avx512bw" in TARGET_FEATURES:
    # It has the registers for more rows, which share each load of the weights.
    TILE_HEIGHT, TILE_WIDTH = 6, 32
else:
    TILE_HEIGHT, TILE_WIDTH = 4, 16

INT16, INT32 = ir.IntType(16), ir.IntType(32)


def make_tile(
    height: int, width: int = TILE_WIDTH, adds_pairs: bool = ADDS_PAIRS
) -> Any:
    """Make `tile(x, weights, panel, sums)`, for the first `height` rows of `x`.

    x: int16 (rows, 2 * pairs)
    weights: int16 (panels, pairs, width, 2)
    sums: int32 (rows, panels * width); the columns of `panel` are overwritten.
    """
    shorts, products = ir.VectorType(INT16, 2 * width), ir.VectorType(INT32, 2 * width)
    totals = ir.VectorType(INT32, width)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        x, weights, sums = (
            context.make_array(signature.args[i])(context, builder, args[i])
            for i in (0, 1, 3)
        )
        panel, index = args[2], args[2].type
        n_pairs = builder.extract_value(weights.shape, 1)
        n_panels = builder.extract_value(weights.shape, 0)

        def address(array: Any, kind: Any, row: Any, stride: Any, column: Any) -> Any:
            start = builder.bitcast(array.data, kind.as_pointer())
            return builder.gep(start, [builder.add(builder.mul(row, stride), column)])

        def pick(vector: Any, lanes: Any) -> Any:
            return builder.shuffle_vector(vector, vector, totals(list(lanes)))

        def add_pairs(vector: Any) -> Any:
            even, odd = (pick(vector, range(i, 2 * width, 2)) for i in (0, 1))
            return builder.add(even, odd)

        zero = (totals if adds_pairs else products)(None)
        running = [cgutils.alloca_once_value(builder, zero) for _ in range(height)]
        with cgutils.for_range(builder, n_pairs) as loop:
            at = address(weights, shorts, panel, n_pairs, loop.index)
            columns = builder.sext(builder.load(at, align=2), products)
            for row, total in enumerate(running):
                at = address(x, INT32, index(row), n_pairs, loop.index)
                pair = builder.load(at, align=2)
                first = builder.insert_element(totals(None), pair, INT32(0))
                repeated = builder.bitcast(pick(first, [0] * width), shorts)
                term = builder.mul(columns, builder.sext(repeated, products))
                term = add_pairs(term) if adds_pairs else term
                builder.store(builder.add(builder.load(total), term), total)
        for row, total in enumerate(running):
            result = builder.load(total)
            builder.store(
                result if adds_pairs else add_pairs(result),
                address(sums, totals, index(row), n_panels, panel),
                align=4,
            )

    def tile(context: Any, x: Any, weights: Any, panel: Any, sums: Any) -> Any:
        return types.void(x, weights, types.intp, sums), generate

    return intrinsic(tile)


full_tile = make_tile(TILE_HEIGHT)
four_rows, two_rows, one_row = map(make_tile, (4, 2, 1))
