# The recipe of the embedded model: see docs/model-card.md for its data.
_BASE_: lite.yml

Global:
  epoch_num: 200
  save_model_dir: output/lite_pretrain
  print_batch_step: 100
  max_text_length: 40
  freeze_norm_from: 0.9

Optimizer: {epsilon: 0.002, weight_decay: 0.03}

Loss: {name: CTCLoss, taper: 10}

Metric: {main_indicator: folded_acc}

Train:
  dataset:
    name: MixedDataSet
    lines: 49152
    ratio_list: [0.875, 0.025, 0.03, 0.012, 0.012, 0.002, 0.012, 0.022, 0.01]
    datasets:
      - {name: SynthDataSet, fonts: [fonts], corpus: [dataset/train/corpus.txt.gz]}
      - {name: SimpleDataSet, label_file_list: [dataset/train/scene_en/train.txt], transforms: [PhotoAug: {strength: 1.6}]}
      - {name: SimpleDataSet, label_file_list: [dataset/train/totaltext/labels.txt], transforms: [PhotoAug: {strength: 1}]}
      - {name: SimpleDataSet, label_file_list: [dataset/train/funsd/labels.txt], transforms: [PhotoAug: {strength: 0.5}]}
      - {name: SimpleDataSet, label_file_list: [dataset/train/receipts/labels.txt], transforms: [PhotoAug: {strength: 0.7}]}
      - {name: SimpleDataSet, label_file_list: [dataset/train/mtwi/labels.txt], transforms: [PhotoAug: {strength: 1.6}]}
      - {name: SimpleDataSet, label_file_list: [dataset/train/td500/labels.txt], transforms: [PhotoAug: {strength: 1.6}]}
      - {name: SimpleDataSet, label_file_list: [dataset/train/pdf/labels.txt], transforms: [PhotoAug: {strength: 0.4}]}
      - name: SimpleDataSet
        label_file_list: [dataset/train/handwriting/labels.txt]
        transforms: [RecConAug: {prob: 0.8, ext_data_num: 3}]
    transforms:
      - DecodeImage: {img_mode: GRAY}
      - LineResizeImg: {height: 32, stretch: 0.9, extra_width: 16, reframe: true}
  loader: {batch_size_per_card: 32, batches_per_step: 6}
