"""Exports PyTorch modules with random weights, by both of its exporters."""

import logging
import warnings

import numpy as np
import onnx
import torch
from torch import nn

from cases import path, record, rows

warnings.simplefilter("ignore")
logging.disable(logging.ERROR)
torch.manual_seed(1)


class Apply(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x):
        return self.function(x)


class Scaled(nn.Module):
    def __init__(self, inputs, outputs, *layers):
        super().__init__()
        self.layers = nn.Sequential(*layers)
        for name, width in ("mean", inputs), ("std", inputs), ("y_mean", outputs), ("y_std", outputs):
            self.register_buffer(name, torch.rand(width) + 0.5)

    def forward(self, x):
        return self.layers((x - self.mean) / self.std) * self.y_std + self.y_mean


class Residual(nn.Sequential):
    def forward(self, x):
        return x + super().forward(x)


class Heads(nn.ModuleList):
    def __init__(self, *heads):
        super().__init__(heads)

    def forward(self, x):
        return tuple(head(x) for head in self)


def norm(width):
    layer = nn.BatchNorm1d(width)
    for values in layer.weight.data, layer.bias.data, layer.running_mean:
        values.normal_()
    layer.running_var.uniform_(0.5, 2)
    return layer


L = nn.Linear
# Each model is the shape of a row, the layers, and a phrase if it must be refused.
MODELS = {
    "plain": ((5,), [L(5, 37), nn.ReLU(), nn.Dropout(), L(37, 3)], ""),
    "mixed": ((3,), [L(3, 9), nn.Tanh(), L(9, 8), nn.LeakyReLU(0.1), L(8, 7), nn.Sigmoid(), L(7, 4), nn.Softmax(-1)], ""),
    "no_bias": ((4,), [L(4, 6, False), nn.ReLU(), L(6, 2, False), nn.Sigmoid()], ""),
    "norms": ((6,), [norm(6), L(6, 8), norm(8), nn.ReLU(), L(8, 5, False), nn.Tanh(), norm(5), L(5, 2), norm(2)], ""),
    "scaled": ((4,), [Scaled(4, 2, L(4, 8), nn.Tanh(), L(8, 2))], ""),
    "scaled_sigmoid": ((4,), [Scaled(4, 3, L(4, 3), nn.Sigmoid())], ""),
    "image": ((1, 6, 5), [Apply(lambda x: x / 255), nn.Flatten(), L(30, 16), nn.ReLU(), L(16, 10), nn.Softmax(1)], ""),
    "view": ((3, 4), [Apply(lambda x: x.view(-1, 12)), L(12, 3)], ""),
    "view_by_size": ((3, 4), [Apply(lambda x: x.view(x.size(0), -1)), L(12, 3)], ""),
    "squeezed": ((4,), [L(4, 5), nn.ReLU(), L(5, 1), Apply(lambda x: x.squeeze(-1)), nn.Sigmoid()], ""),
    "extra_axis": ((4,), [Apply(lambda x: x.unsqueeze(1)), L(4, 3), nn.Tanh()], ""),
    "temperature": ((4,), [Apply(lambda x: x.clamp(-2, 3)), L(4, 3), Apply(lambda x: x / 2.5), nn.Softmax(1)], ""),
    "residual": ((4,), [Residual(L(4, 4), nn.ReLU())], "Add"),
    "elu": ((4,), [L(4, 11), nn.ELU(), L(11, 1), nn.ELU()], ""),
    "silu": ((7,), [L(7, 19), norm(19), nn.SiLU(), L(19, 1), nn.SiLU(), L(1, 2)], ""),
    "gelu": ((5,), [L(5, 33), nn.GELU(), L(33, 1), nn.GELU(), L(1, 6, False), nn.GELU()], ""),
    "quick_gelu": ((3,), [L(3, 6), Apply(lambda x: x * torch.sigmoid(1.702 * x)), L(6, 2)], ""),
    "log_softmax": ((6,), [L(6, 9), nn.SiLU(), L(9, 5), nn.LogSoftmax(1)], ""),
    "tanh_gelu": ((4,), [L(4, 4), nn.GELU("tanh"), L(4, 1)], "tanh approximation"),
    "other_elu": ((4,), [L(4, 4), nn.ELU(0.5), L(4, 1)], "alpha"),
    "two_heads": ((4,), [L(4, 7), nn.ELU(), Heads(L(7, 3), nn.Sequential(L(7, 5), nn.Tanh(), L(5, 1)))], ""),
    "two_slopes": ((4,), [L(4, 4), nn.LeakyReLU(0.1), L(4, 4), nn.LeakyReLU(0.3), L(4, 1)], "LeakyRelu"),
    "batch_softmax": ((4,), [L(4, 3), nn.Softmax(0)], "node"),
    "sequence": ((3, 4), [L(4, 2)], "MatMul"),
}
FREE = {"input_names": ["x"], "dynamic_axes": {"x": {0: "batch"}}}
# Each way is the type of the numbers, the rows of the sample, and the exporter's options.
WAYS = {
    "dynamo": (np.float32, 2, {"external_data": False, "dynamic_shapes": ({0: "batch"},)}),
    "dynamo_opset18": (np.float32, 1, {"external_data": False, "opset_version": 18}),
    "dynamo_fixed_double": (np.float64, 1, {"external_data": False}),
    "script_opset9": (np.float32, 1, {"dynamo": False, "opset_version": 9}),
    "script_opset12_unfolded": (np.float32, 4, {"dynamo": False, "opset_version": 12, "do_constant_folding": False, "keep_initializers_as_inputs": True}),
    "script_opset20": (np.float32, 2, {"dynamo": False, "opset_version": 20, **FREE}),
    "script_double": (np.float64, 2, {"dynamo": False, **FREE}),
}


def export(name, shape, layers, refusal, dtype, batch, options):
    x = rows(12, *shape).astype(dtype)
    sample = torch.from_numpy(x)
    model = nn.Sequential(*layers).to(sample.dtype).eval()
    torch.onnx.export(model, (sample[:batch],), path(name), verbose=False, **options)
    answers, output = model(sample), ""
    if isinstance(answers, tuple):
        answers, output = answers[-1], onnx.load(path(name)).graph.output[-1].name
    record(name, x, answers.detach().numpy(), refusal=refusal, output=output)


for model_name, model in MODELS.items():
    for way_name, way in WAYS.items():
        export(f"torch_{model_name}_{way_name}", *model, *way)
export("torch_external", (64,), [L(64, 64)], "external_data=False", np.float32, 1, {})
