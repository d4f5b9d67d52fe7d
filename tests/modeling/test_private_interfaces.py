"""The private interfaces of dependencies that this project uses. pyproject.toml bounds their versions."""

import ctypes

import paddle
import pytest
from model_support import needs_kernels

from ppocr.modeling import kernels
from ppocr.modeling.kernels import onednn

pytestmark = pytest.mark.paddle


def test_re_still_has_the_parser_that_patterns_are_compiled_from():
    from re import _parser

    ((operation, (min_count, max_count, body)),) = _parser.parse("a+")
    assert operation.name == "MAX_REPEAT"
    assert min_count == 1
    assert max_count == _parser.MAXREPEAT
    assert [(kind.name, code) for kind, code in body] == [("LITERAL", ord("a"))]


def test_batch_norm_still_has_the_fields_that_the_kernels_read():
    norm = paddle.nn.BatchNorm2D(2, momentum=0.8, epsilon=0.01)
    assert norm._momentum == 0.8
    assert norm._epsilon == 0.01
    assert norm._mean.tolist() == [0, 0]
    assert norm._variance.tolist() == [1, 1]
    assert set(norm.state_dict()) == {"weight", "bias", "_mean", "_variance"}  # checkpoints hold these names


@needs_kernels
def test_paddle_still_ships_onednn_3():
    assert kernels.is_available()
    version = ctypes.CDLL(str(onednn.LIBRARY)).dnnl_version
    version.restype = ctypes.POINTER(ctypes.c_int)
    assert version()[0] == 3
