# From a video decoder's frame to a detector's input: 1x3x640x640, letterboxed, from 0 to 1.
#   tilewire run examples/nv12_to_tensor.yaml -i photo.jpg -o tensor.npy
name: nv12_to_tensor
inputs:
  - {name: frame, format: nv12, color_matrix: bt601, color_range: limited}
nodes:
  - op: dl_preprocess
    inputs: [frame]
    outputs: [tensor]
    params: {width: 640, height: 640, fit: letterbox, scale: 0.003921569}
outputs: [tensor]
