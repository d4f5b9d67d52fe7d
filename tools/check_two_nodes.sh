#!/usr/bin/env bash
# Train a few steps on two nodes, which are network namespaces here, and check that the weights are those that two ranks
# on one node get. Needs root, iproute2 and the `train` extra. Run it from the repository's root.
set -euo pipefail
work=$(mktemp -d)
nodes=("ocr0-$$" "ocr1-$$")
trap 'for node in "${nodes[@]}"; do ip netns delete "$node"; done; rm -rf "$work"' EXIT

for node in "${nodes[@]}"; do ip netns add "$node"; done
ip link add eth0 netns "${nodes[0]}" type veth peer eth0 netns "${nodes[1]}"
for k in 0 1; do
    ip -n "${nodes[k]}" address add "10.77.0.$((k + 1))/24" dev eth0
    ip -n "${nodes[k]}" link set eth0 up
    ip -n "${nodes[k]}" link set lo up
done

# train NODE RUN LAUNCHER_FLAGS...
train() {
    PADDLE_DISTRI_BACKEND=gloo GLOO_SOCKET_IFNAME=eth0 ip netns exec "${nodes[$1]}" timeout 300 \
        python -m paddle.distributed.launch --master 10.77.0.1:6170 --host "10.77.0.$(($1 + 1))" \
        --log_dir "$work/$2-log$1" "${@:3}" tools/train.py -c configs/rec/lite.yml \
        -o Global.save_model_dir="$work/$2" Global.epoch_num=4 Global.use_visualdl=false Eval=null \
        Train.dataset.data_dir=null 'Train.dataset.label_file_list=[dataset/samples/labels.txt]'
}

train 0 one --nproc_per_node 2
train 1 two --nnodes 2 --nproc_per_node 1 --rank 1 &
train 0 two --nnodes 2 --nproc_per_node 1 --rank 0
wait $!

python - "$work"/{one,two}/latest.safetensors <<'PYTHON'
import sys

import numpy as np
from safetensors.numpy import load_file

one, two = map(load_file, sys.argv[1:])
if different := [name for name in one if not np.array_equal(one[name], two[name])]:
    sys.exit(f"{len(different)} tensors differ, such as {different[0]}")
print(f"two nodes gave the same {len(one)} tensors as one")
PYTHON
