"""What only soft matching needs of lanes."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.extending import intrinsic
from numpy.polynomial import Chebyshev, Polynomial

from pointdrift.metrics.kernels.lanes import WIDTH

_intrinsic: Any = intrinsic
#: By precision, the degree of a polynomial for 2^x from -1/2 to 1/2. They err by 4e-6 and 1e-14.
_DEGREES = {32: 4, 64: 10}


@_intrinsic
def exp2(typing: Any, lanes: Any) -> Any:
    """2^x, for lanes from -125 to 0."""

    def lower(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
        x, bits = values[0], lanes.dtype.bitwidth
        digits, integers = np.finfo(f"float{bits}").nmant, ir.VectorType(ir.IntType(bits), WIDTH)
        series = Chebyshev.interpolate(np.exp2, _DEGREES[bits], [-0.5, 0.5]).convert(kind=Polynomial).coef
        rounder, *terms, value = (x.type([float(number)] * WIDTH) for number in (1.5 * 2**digits, *series))

        # This sum rounds x to a whole number, which then stands in its lowest bits.
        rounded = builder.fadd(x, rounder)
        part = builder.fsub(x, builder.fsub(rounded, rounder))
        for term in reversed(terms):
            value = builder.fadd(builder.fmul(value, part, flags=["contract"]), term, flags=["contract"])
        exponent = builder.shl(builder.bitcast(rounded, integers), integers([digits] * WIDTH))
        return builder.bitcast(builder.add(builder.bitcast(value, integers), exponent), x.type)

    return lanes(lanes), lower
