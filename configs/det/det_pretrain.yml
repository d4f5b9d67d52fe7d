# The embedded detector's recipe. docs/detector.md says where the images come from.
_BASE_: det.yml

Global:
  epoch_num: 4
  save_model_dir: output/det_pretrain
  ema_decay: 0.997

Optimizer:
  lr: {name: Linear, learning_rate: 0.0015, warmup_share: 0.01, hold: 0.1}

Train:
  dataset:
    label_file_list:
      - dataset/pages/synthetic/Label.txt
      - dataset/pages/mlt17/Label.txt
      - dataset/pages/totaltext/Label.txt
      - dataset/pages/receipts/Label.txt
      - dataset/pages/td500/Label.txt
      - dataset/pages/pdf/Label.txt
      - dataset/pages/funsd/Label.txt
      - dataset/pages/icdar2015/Label.txt
      - dataset/pages/mtwi/Label.txt
    ratio_list: [3, 2.6, 1.6, 1.5, 1.2, 2, 3, 0.4, 6]
    word_boxes: [false, true, true, false, false, false, true, true, false]
    cache_megabytes: 12000
  loader: {batch_size_per_card: 12}
