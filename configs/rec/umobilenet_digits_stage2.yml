# Stage 2 on the same numbers.
_BASE_: umobilenet_stage2.yml

Global:
  use_amp: true
  seed: 3
  epoch_num: 1
  pretrained_model: output/umobilenet_digits_stage1/best_accuracy
  save_model_dir: output/umobilenet_digits_stage2
  character_dict_path: configs/dicts/digits.txt

Train:
  dataset:
    name: SynthDataSet
    lines: 1600
    fonts: [/usr/share/fonts/truetype/dejavu/DejaVuSans-Bold.ttf]
    kinds: {characters: 1}
    styles: [print]
  loader: {batch_size_per_card: 8}

Eval:
  dataset: {data_dir: null, label_file_list: [dataset/val/bold_digits/labels.txt]}
