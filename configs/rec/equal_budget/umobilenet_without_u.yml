_BASE_: umobilenet.yml

Global:
  save_model_dir: output/equal_budget/umobilenet_without_u

Architecture:
  Backbone: {use_u: false}
