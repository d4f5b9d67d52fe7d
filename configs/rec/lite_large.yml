# A wider and deeper lite, to be a teacher: see lite_distill.yml.
_BASE_: lite.yml

Global:
  save_model_dir: output/lite_large

Architecture:
  Backbone: {stem: 32, widths: [96, 192, 320], depths: [1, 2, 2], out_channels: 640}
  Neck: {hidden_size: 320, num_heads: 10, num_layers: 3, out_channels: 256}
