"""A PyTorch gang that adds up its ranks. It needs no set-up beyond the environment that each task is given.

One process for each task:

    moorage submit --count 4 --wait -- python examples/torch_all_reduce.py

Several for each task, under torchrun:

    moorage submit --count 2 --cpu 2 --wait -- torchrun --nproc-per-node 2 examples/torch_all_reduce.py
"""

import torch
from torch import distributed


def main() -> None:
    distributed.init_process_group("gloo")
    rank, size = distributed.get_rank(), distributed.get_world_size()
    total = torch.tensor([rank])
    distributed.all_reduce(total)
    print(f"rank {rank} of {size}: the sum of all ranks is {total.item()}\n", end="")  # one write, so one whole line
    distributed.destroy_process_group()


if __name__ == "__main__":
    main()
