_BASE_: lite.yml

Global:
  save_model_dir: output/equal_budget/mobilenet_bilstm

Architecture:
  Backbone: {name: MobileNetV3, scale: 0.5, model_name: large}
  Neck: {img2seq: origin, encoder_type: rnn, hidden_size: 48}
