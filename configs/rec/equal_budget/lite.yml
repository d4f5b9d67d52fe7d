# This folder's four networks get the same 150,000 lines, input and optimiser: see docs/benchmarks.md.
_BASE_: ../lite_pretrain.yml

Global:
  epoch_num: 1
  save_model_dir: output/equal_budget/lite
  character_dict_path: configs/dicts/gb2312_street.txt

Architecture:
  Neck: {frames_per_step: 1}
  Head: {name: CTCHead, blank_bias: 6}

PostProcess: {word_prior: 0}

Train:
  dataset:
    lines: 150000
    transforms:
      - DecodeImage: {img_mode: GRAY}
      - LineResizeImg: {height: 32, stretch: 1.05, extra_width: 40}
  loader: {batches_per_step: 2}

Eval:
  dataset:
    label_file_list: [dataset/train/scene_en/val.txt]
