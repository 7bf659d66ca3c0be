# Finds the objects of COCO with torchvision's SSDLite.
#   scripts/fetch-models build/models torchvision/ssdlite320_mobilenet_v3_large
#   tilewire run examples/models/ssdlite.yaml --model-dir build/models -i photo.jpg -o objects=- -o annotated=out.png
name: ssdlite
inputs:
  - {name: image, format: rgb}
nodes:
  - op: dl_preprocess
    inputs: [image]
    outputs: [tensor]
    params: {width: 320, height: 320, mean: 127.5, scale: 0.007843137}
  - {op: infer, inputs: [tensor], outputs: [scores, boxes], params: {model: &model ssdlite320_mobilenet_v3_large}}
  - name: find
    op: dl_detect
    inputs: [image, scores, boxes]
    outputs: [objects]
    params: {layout: ssd, width: 320, height: 320, threshold: 0.5, iou_threshold: 0.55, labels: *model}
  - {op: draw_detections, inputs: [image, objects], outputs: [annotated]}
outputs: [objects, annotated]
