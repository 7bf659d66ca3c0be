# Names what a photo shows, with ResNet-18, and writes the five best classes on it.
#   scripts/fetch-models build/models timm/resnet18.a1_in1k
#   tilewire run examples/models/classify.yaml --model-dir build/models -i photo.jpg -o classes=- -o annotated=out.png
name: classify
inputs:
  - {name: image, format: rgb}
nodes:
  - name: prepare
    op: dl_preprocess
    inputs: [image]
    outputs: [tensor]
    params:  # As scripts/fetch-models prints them.
      width: 224
      height: 224
      fit: crop
      shorter_side: 235
      interpolation: bicubic_antialias
      mean: [123.675, 116.28, 103.53]
      scale: [0.017124754, 0.017507003, 0.017429194]
  - {name: network, op: infer, inputs: [tensor], outputs: [logits], params: {model: resnet18}}
  - {name: rank, op: dl_classify, inputs: [logits], outputs: [classes], params: {top_k: 5, labels: resnet18}}
  - {op: draw_detections, inputs: [image, classes], outputs: [annotated]}
outputs: [classes, annotated]
