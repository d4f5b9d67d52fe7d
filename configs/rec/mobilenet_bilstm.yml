# The baseline of U-MobileNetV3: stock MobileNetV3 with a BiLSTM.
_BASE_: umobilenet_stage1.yml

Global:
  save_model_dir: output/mobilenet_bilstm

Architecture:
  Backbone: {name: MobileNetV3, scale: 0.5, model_name: large}
  Neck: {img2seq: origin, encoder_type: rnn, hidden_size: 48}

Train:
  dataset:
    transforms:
      - DecodeImage: {img_mode: BGR}
      - RecAug:
      - RecResizeImg: {image_shape: [3, 32, 320]}
