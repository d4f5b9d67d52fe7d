# The line detector, trained from scratch on labels of whole pictures.
Global:
  epoch_num: 200
  save_model_dir: output/det
  ema_decay: 0.996

Optimizer:
  name: Muon
  weight_decay: 0.05
  clip_norm: 3
  lr: {name: Linear, learning_rate: 0.004, warmup_share: 0.01, hold: 0.4}

Architecture:
  model_type: det
  Backbone: {name: CellNet}
  Neck: {name: TopDown}
  Head: {name: LineHead, rules: true}

Loss: {name: LineLoss}

PostProcess: {thresh: 0.25, box_thresh: 0.45}

Metric: {name: DetMetric, main_indicator: hmean}

Train:
  dataset:
    name: SimpleDataSet
    label_file_list: [dataset/pages/train/Label.txt]
  loader: {batch_size_per_card: 8}

Eval:
  dataset:
    name: SimpleDataSet
    label_file_list: [dataset/pages/val/Label.txt]
