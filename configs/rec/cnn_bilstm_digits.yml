# The full-size network on printed numbers of up to three digits: a short run that shows it learning.
_BASE_: cnn_bilstm_synth.yml

Global:
  epoch_num: 1
  save_model_dir: output/cnn_bilstm_digits
  character_dict_path: configs/dicts/digits.txt
  print_batch_step: 100

Optimizer:
  clip_norm: 10
  lr: {name: Linear, learning_rate: 0.0005, warmup_share: 0.05, hold: 0.3}

Architecture:
  Head: {blank_bias: 4}

Train:
  dataset:
    lines: 32000
    fonts: [/usr/share/fonts/truetype/dejavu]
    kinds: {english: 0, letters: 0, figures: 0, characters: 1}
    styles: [print]
    filter: {max_string_length: 3}
    transforms:
      - DecodeImage: {img_mode: GRAY}
      - BucketResizeImg: {height: 32, bucket_width: 8}
  loader: {batch_size_per_card: 16}

Eval:
  dataset:
    label_file_list: [dataset/val/digits/labels.txt]
    filter: {max_string_length: 3}
