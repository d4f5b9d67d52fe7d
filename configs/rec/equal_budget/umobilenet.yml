_BASE_: lite.yml

Global:
  save_model_dir: output/equal_budget/umobilenet

Architecture:
  Backbone: {name: UMobileNetV3}
  Neck: {hidden_size: 80, num_heads: 8, dropout: 0.1, position: sinusoid, out_channels: 160}
