# Finds the people in a video, with DETR, and draws a box around each.
#   scripts/fetch-models build/models facebook/detr-resnet-50
#   tilewire run examples/models/detect_people.yaml --model-dir build/models -i street.mp4 --frames 20 \
#       -o annotated=people.mp4 -o people=people.jsonl
name: detect_people
inputs:
  - {name: video, format: rgb}
nodes:
  - name: prepare
    op: dl_preprocess
    inputs: [video]
    outputs: [tensor]
    params:
      width: &width 640  # DETR takes any size. It was trained at up to 800 pixels on the shorter side.
      height: &height 480
      interpolation: bilinear_antialias
      mean: [123.675, 116.28, 103.53]
      scale: [0.017124754, 0.017507003, 0.017429194]
  - {name: network, op: infer, inputs: [tensor], outputs: [logits, boxes], params: {model: detr-resnet-50}}
  - name: find
    op: dl_detect
    inputs: [video, logits, boxes]
    outputs: [people]
    params: {layout: detr, width: *width, height: *height, threshold: 0.9, labels: detr-resnet-50, classes: [person]}
    tunable: [threshold]
  - {op: draw_detections, inputs: [video, people], outputs: [annotated]}
outputs: [people, annotated]
