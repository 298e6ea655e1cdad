"""PyTorch's side of the Fit and Fashion-MNIST rows."""

import torch
from torch import nn

from protocol import bits, epochs, held_out, layers, rows, serve, threads, x, y

torch.set_flush_denormal(True)
torch.set_num_threads(threads)
torch.set_default_dtype(torch.float32 if bits == 32 else torch.float64)
inputs = torch.tensor(x, dtype=torch.get_default_dtype())
labels = torch.tensor(y).argmax(1)
training = rows - held_out


def prepare(trial, epochs=epochs, count=training):
    torch.manual_seed(trial + 1)
    steps = [step for pair in zip(layers, layers[1:]) for step in (nn.Linear(*pair), nn.ReLU(inplace=True))]
    net = nn.Sequential(*steps[:-1])
    adam = torch.optim.Adam(net.parameters(), lr=0.001, fused=True)

    def fit():
        for _ in range(epochs):
            for batch in torch.randperm(count).split(64):
                adam.zero_grad()
                logits = net(inputs.index_select(0, batch))
                nn.functional.cross_entropy(logits, labels.index_select(0, batch)).backward()
                adam.step()

    def accuracy():
        return (net(inputs[training:]).argmax(1) == labels[training:]).double().mean().item()

    return fit, accuracy if held_out else None


warm_up, _ = prepare(0, epochs=1, count=512)
warm_up()
serve(prepare)
