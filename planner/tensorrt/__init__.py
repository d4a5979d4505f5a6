"""Running graphs on an NVIDIA GPU, with TensorRT 10.3 to 11."""
