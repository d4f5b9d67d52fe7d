# Pre-training on rendered characters. Fine-tune with -o Global.pretrained_model=output/char_paper_fonts/latest.
_BASE_: paper.yml

Global: {epoch_num: 10, save_model_dir: output/char_paper_fonts}

Train:
  dataset: {name: SynthCharDataSet, lines: 62992, clean: true}
