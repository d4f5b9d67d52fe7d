# Yu and Peng's classifier, trained directly on Chars74K-15: see docs/character-classifier.md.
Global:
  epoch_num: 450
  save_model_dir: output/char_paper
  character_dict_path: configs/dicts/alphanumeric.txt
  use_space_char: false

Optimizer:
  name: Momentum
  momentum: 0.9
  lr: {learning_rate: 0.01}

Architecture:
  Backbone: {name: CharConvNet, convolutions: 6, side: 28}
  Neck: {name: GlobalPool}
  Head: {name: ClassHead, dropout: 0.5}

Loss: {name: CrossEntropyLoss}

Train:
  dataset:
    name: SimpleDataSet
    label_file_list: [dataset/train/chars74k/train15/labels.txt]
    transforms:
      - DecodeImage: {img_mode: GRAY}
      - Mirror:
      - CharResizeImg: {side: 28, policy: filled}
  loader: {batch_size_per_card: 31}

Eval:
  dataset:
    name: SimpleDataSet
    label_file_list: [dataset/train/chars74k/rest/labels.txt]
