# Finds objects with YOLOX-Nano. docs/models.md says where the model comes from.
#   tilewire run examples/models/yolox.yaml --model-dir build/models -i photo.jpg -o objects=- -o annotated=out.png
name: yolox
inputs:
  - {name: image, format: rgb}
nodes:
  - op: dl_preprocess
    inputs: [image]
    outputs: [tensor]
    params: {width: &side 416, height: *side, fit: &fit letterbox_top_left, channels: bgr}
  - {op: infer, inputs: [tensor], outputs: [cells], params: {model: yolox_nano}}
  - name: find
    op: dl_detect
    inputs: [image, cells]
    outputs: [objects]
    params: {layout: yolox, width: *side, height: *side, fit: *fit, threshold: 0.3}
  - {op: draw_detections, inputs: [image, objects], outputs: [annotated]}
outputs: [objects, annotated]
