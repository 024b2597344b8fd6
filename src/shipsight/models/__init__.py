"""Model folders and the ONNX runtime."""
