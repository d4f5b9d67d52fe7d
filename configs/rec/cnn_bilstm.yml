# Weinman et al.'s word recogniser and its schedule, on MJSynth: see docs/word-recognizer.md.
Global:
  epoch_num: 32  # of 65,536 steps
  save_model_dir: output/cnn_bilstm
  character_dict_path: configs/dicts/alphanumeric.txt
  use_space_char: false
  eval_batch_step: 65536

Optimizer:
  name: Adam
  lr: {name: Step, learning_rate: 0.0001, step_size: 1, gamma: 0.9, staircase: false}

Architecture:
  Backbone: {name: PairedConvNet}
  Neck: {name: SequenceEncoder, encoder_type: rnn, hidden_size: 512, num_layers: 2}
  Head: {name: CTCHead}

Metric: {main_indicator: strict_acc}

Train:
  dataset:
    name: MixedDataSet
    lines: 2097152
    ratio_list: [1]
    datasets:
      - {name: SimpleDataSet, label_file_list: [dataset/train/mjsynth/annotation_train.txt]}
    filter: {min_image_width: 21, max_image_width: 1023}
    transforms:
      - DecodeImage: {img_mode: GRAY}
      - BucketResizeImg: {height: 32, bucket_width: 32}
  loader: {batch_size_per_card: 32, num_workers: 4}

Eval:
  dataset:
    name: SimpleDataSet
    label_file_list: [dataset/train/mjsynth/annotation_val.txt]
