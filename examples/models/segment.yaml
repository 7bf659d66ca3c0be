# Gives each pixel one of the 21 classes of Pascal VOC, with torchvision's LR-ASPP, and tints the picture.
#   scripts/fetch-models build/models torchvision/lraspp_mobilenet_v3_large
#   tilewire run examples/models/segment.yaml --model-dir build/models -i photo.jpg -o mask=mask.png -o tinted=out.png
name: segment
inputs:
  - {name: image, format: rgb}
nodes:
  - op: dl_preprocess
    inputs: [image]
    outputs: [tensor]
    params:
      width: 520
      height: 520
      interpolation: bilinear_antialias
      mean: [123.675, 116.28, 103.53]
      scale: [0.017124754, 0.017507003, 0.017429194]
  - {op: infer, inputs: [tensor], outputs: [scores], params: {model: lraspp_mobilenet_v3_large}}
  - {op: dl_segment, inputs: [image, scores], outputs: [mask]}
  - {op: draw_mask, inputs: [image, mask], outputs: [tinted]}
outputs: [mask, tinted]
