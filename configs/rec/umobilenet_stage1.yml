# U-MobileNetV3 with a Transformer, stage 1: from scratch, with mixup and cut-outs.
Global:
  use_gpu: true
  use_amp: false
  epoch_num: 400
  print_batch_step: 30
  save_model_dir: output/umobilenet_stage1
  save_epoch_step: 50
  eval_batch_step: [0, 2000]
  character_dict_path: configs/dicts/street.txt
  max_text_length: 35
  mix_up: 0.4

Optimizer:
  name: Adam
  lr: {name: Cosine, learning_rate: 0.001}
  regularizer: {name: L2, factor: 1.0e-5}

Architecture:
  Backbone: {name: UMobileNetV3, scale: 0.5, model_name: large-v2, same_padding: true}
  Neck: {name: SequenceEncoder, img2seq: cnn+mixer, encoder_type: transformer, hidden_size: 80, num_layers: 2}
  Head: {name: CTCHead, fc_decay: 0.0004, blank_bias: 6}

Train:
  dataset:
    name: SimpleDataSet
    data_dir: dataset
    label_file_list: [dataset/train/labeltrain.txt]
    transforms:
      - DecodeImage: {img_mode: BGR}
      - RecAug: {use_tia: true, use_cutout: true, aug_prob: 0.4}
      - SRNRecResizeImgEx: {image_shape: [3, 64, 640]}
  loader: {batch_size_per_card: 38, drop_last: true, num_workers: 8}

Eval:
  dataset:
    name: SimpleDataSet
    data_dir: dataset
    label_file_list: [dataset/val/labelval.txt]
