# The same, on words drawn as they are needed.
_BASE_: cnn_bilstm.yml

Global: {save_model_dir: output/cnn_bilstm_synth}

Train:
  dataset:
    name: SynthDataSet
    lines: 2097152
    kinds: {english: 0.8, letters: 0.1, figures: 0.1}
    filter: {min_string_length: 1, max_string_length: 23}

Eval:
  dataset: {label_file_list: [dataset/val/labelval.txt]}
