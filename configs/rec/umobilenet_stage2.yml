# Stage 2: a low rate from stage 1's best weights, without mixup or cut-outs.
_BASE_: umobilenet_stage1.yml

Global:
  epoch_num: 150
  pretrained_model: output/umobilenet_stage1/best_accuracy
  save_model_dir: output/umobilenet_stage2
  eval_batch_step: [0, 1000]
  mix_up: 0

Optimizer:
  lr: {learning_rate: 1.0e-5}

Train:
  dataset:
    transforms:
      - DecodeImage: {img_mode: BGR}
      - RecAug: {use_tia: true, use_cutout: false, aug_prob: 0.4}
      - SRNRecResizeImgEx: {image_shape: [3, 64, 640]}
