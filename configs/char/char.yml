# The recipe of the embedded model `char`: see docs/character-classifier.md.
Global:
  epoch_num: 8
  save_model_dir: output/char
  character_dict_path: configs/dicts/alphanumeric.txt
  use_space_char: false
  ema_decay: 0.998
  print_batch_step: 200
  eval_batch_step: 1000

Optimizer:
  name: Muon
  weight_decay: 0.1
  lr: {name: Linear, learning_rate: 0.004, warmup_share: 0.02, hold: 0.3}

Architecture:
  Backbone: {name: LiteNet, stem: 16, widths: [32, 64, 80], strides: [[1, 1], [2, 2], [2, 2]], out_channels: 128}
  Neck: {name: GlobalPool}
  Head: {name: ClassHead}

Loss: {name: CrossEntropyLoss, smoothing: 0.05}

Train:
  dataset:
    name: MixedDataSet
    lines: 102400
    ratio_list: [3, 1]
    datasets:
      - {name: SynthCharDataSet, fonts: [fonts]}
      - name: SimpleDataSet
        label_file_list: [dataset/train/chars74k/train15/labels.txt]
        transforms: [CharAug]
    transforms:
      - CharResizeImg: {side: 32, policy: fitted}
  loader: {batch_size_per_card: 256, num_workers: 4}

Eval:
  dataset:
    name: SimpleDataSet
    label_file_list: [dataset/train/chars74k/rest/labels.txt]
