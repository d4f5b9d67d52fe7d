# lite, learning from lite_large as well as from the labels.
_BASE_: lite.yml

Global:
  save_model_dir: output/lite_distill

Loss:
  name: DistillationLoss
  teacher: output/lite_large/best_accuracy
