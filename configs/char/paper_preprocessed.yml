# With the paper's GrabCut and histogram preprocessing.
_BASE_: paper.yml

Global: {save_model_dir: output/char_paper_preprocessed}

Train:
  dataset:
    transforms:
      - Mirror:
      - CharResizeImg: {side: 28, policy: binarised}
