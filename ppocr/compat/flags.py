"""The flags that PaddleOCR's `tools/infer` scripts share. Each script accepts all of them, and uses some.

They are parsed with argparse, as upstream, so abbreviations and flags with several values work in the same way.
"""

import argparse
import logging
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

log = logging.getLogger(__name__)

_PADDLEOCR_2_10_FLAGS = """
    alpha benchmark beta cls_batch_num cls_image_shape cls_model_dir cls_thresh cpu_threads crop_res_save_dir
    det_algorithm det_box_type det_db_box_thresh det_db_score_mode det_db_thresh det_db_unclip_ratio
    det_east_cover_thresh det_east_nms_thresh det_east_score_thresh det_limit_side_len det_limit_type det_model_dir
    det_pse_box_thresh det_pse_min_area det_pse_scale det_pse_thresh det_sast_nms_thresh det_sast_score_thresh
    draw_img_save_dir drop_score e2e_algorithm e2e_char_dict_path e2e_limit_side_len e2e_limit_type e2e_model_dir
    e2e_pgnet_mode e2e_pgnet_score_thresh e2e_pgnet_valid_set enable_mkldnn fourier_degree gpu_id gpu_mem image_dir
    ir_optim label_list max_batch_size max_text_length min_subgraph_size onnx_providers onnx_sess_options page_num
    precision process_id rec_algorithm rec_batch_num rec_char_dict_path rec_image_inverse rec_image_shape rec_model_dir
    return_word_box save_crop_res save_log_path scales show_log sr_batch_num sr_image_shape sr_model_dir
    total_process_num use_angle_cls use_dilation use_gcu use_gpu use_mlu use_mp use_npu use_onnx use_pdserving
    use_space_char use_tensorrt use_xpu vis_font_path warmup
"""
_EARLIER_FLAGS = (
    "det_max_side_len det_sast_polygon rec_char_type srn_resize_shape use_fp16 use_srn_resize use_zero_copy_run"
)
_MULTIVALUE_FLAGS = {"onnx_providers"}


def parse_boolean(text: str) -> bool:
    """PaddleOCR's rule, under which any other text is false."""
    return text.lower() in {"1", "t", "true", "y", "yes"}


def create_parser(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=description, epilog="PaddleOCR's other flags are accepted and ignored."
    )
    parser.add_argument("--image_dir", required=True, help="A file, or a directory of files.")
    parser.add_argument(
        "--cpu_threads", type=partial(parse_count, minimum=1), help="The default is the number of cores."
    )
    return parser


def parse_flags(parser: argparse.ArgumentParser, arguments: Sequence[str]) -> argparse.Namespace:
    """Parse `arguments`. PaddleOCR's flags that `parser` lacks are accepted, and named in one warning if present."""
    for name in f"{_PADDLEOCR_2_10_FLAGS} {_EARLIER_FLAGS}".split():
        with suppress(argparse.ArgumentError):  # the script has defined this flag
            parser.add_argument(
                f"--{name}",
                action=_IgnoreFlag,
                nargs="+" if name in _MULTIVALUE_FLAGS else None,
                help=argparse.SUPPRESS,
            )
    flags = parser.parse_args(arguments, argparse.Namespace(ignored_flags=[]))
    if flags.ignored_flags:
        log.warning("These flags have no effect here: %s", ", ".join(dict.fromkeys(flags.ignored_flags)))
    return flags


class _IgnoreFlag(argparse.Action):
    def __call__(
        self,
        parser: argparse.ArgumentParser,
        namespace: argparse.Namespace,
        values: object,
        option_string: str | None = None,
    ) -> None:
        namespace.ignored_flags.append(option_string)


def parse_count(text: str, minimum: int = 0) -> int:
    if not text.isdecimal() or int(text) < minimum:
        raise argparse.ArgumentTypeError(f"expected an integer of at least {minimum}, not {text!r}")
    return int(text)
