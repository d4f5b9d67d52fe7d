# Stage 1 on synthetic numbers: a short run that shows the recipe learning. See docs/training.md.
_BASE_: umobilenet_stage1.yml

Global:
  use_amp: true
  epoch_num: 20
  print_batch_step: 100
  eval_batch_step: 400
  save_model_dir: output/umobilenet_digits_stage1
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
