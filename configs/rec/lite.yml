# The default model, trained from scratch on your own labels.
Global:
  epoch_num: 100
  save_model_dir: output/lite
  character_dict_path: configs/dicts/general.txt
  ema_decay: 0.999

Optimizer:
  name: Muon
  weight_decay: 0.05
  clip_norm: 100
  lr: {name: Linear, learning_rate: 0.002, warmup_share: 0.02, hold: 0.4}

Architecture:
  Backbone: {name: LiteNet}
  Neck:
    name: SequenceEncoder
    img2seq: cnn+mixer
    encoder_type: transformer
    hidden_size: 192
    num_heads: 6
    dropout: 0
    position: distance
    out_channels: 128
    frames_per_step: 2
  Head: {name: AdaptiveCTCHead, blank_bias: 6}

PostProcess: {word_prior: 1}

Train:
  dataset:
    name: SimpleDataSet
    data_dir: dataset
    label_file_list: [dataset/train/labeltrain.txt]
    transforms:
      - DecodeImage: {img_mode: GRAY}
      - PhotoAug:
      - LineResizeImg: {height: 32, stretch: 0.9, extra_width: 16, reframe: true}
  loader: {batch_size_per_card: 64, num_workers: 4}

Eval:
  dataset:
    name: SimpleDataSet
    data_dir: dataset
    label_file_list: [dataset/val/labelval.txt]
