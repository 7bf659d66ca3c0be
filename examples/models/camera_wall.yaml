# From four raw cameras to one annotated wall: demosaic, undistort, scale, pre-process, network, overlay, mosaic.
# docs/models.md has the commands, and examples/python/raw_camera.py makes such frames from photos.
name: camera_wall
border: constant
inputs:
  - {name: raw0, format: u16}
  - {name: raw1, format: u16}
  - {name: raw2, format: u16}
  - {name: raw3, format: u16}
nodes:
  - op: demosaic
    inputs: [raw0]
    outputs: [rgb0]
    params: &sensor {pattern: rggb, bits: 12, black_level: 256, white_balance: [2, 1, 1.6], gamma: 2.2}
  - op: undistort
    inputs: [rgb0]
    outputs: [straight0]
    params: &lens
      camera_matrix: [[1000, 0, 639.5], [0, 1000, 479.5], [0, 0, 1]]
      distortion: [-0.2, 0.04, 0, 0]
      calibrated_size: [1280, 960]
  - op: multi_scale
    inputs: [straight0]
    outputs: [small0]
    params: &scaling {sizes: [[640, 480]], interpolation: bilinear_antialias}
  - op: dl_preprocess
    inputs: [small0]
    outputs: [tensor0]
    params: &input
      width: 640
      height: 480
      mean: [123.675, 116.28, 103.53]
      scale: [0.017124754, 0.017507003, 0.017429194]
  - {op: infer, inputs: [tensor0], outputs: [logits0, boxes0], params: &network {model: detr-resnet-50}}
  - op: dl_detect
    inputs: [small0, logits0, boxes0]
    outputs: [found0]
    params: &decoding {layout: detr, width: 640, height: 480, threshold: 0.9, labels: detr-resnet-50}
  - {op: draw_detections, inputs: [small0, found0], outputs: [tile0]}

  - {op: demosaic, inputs: [raw1], outputs: [rgb1], params: *sensor}
  - {op: undistort, inputs: [rgb1], outputs: [straight1], params: *lens}
  - {op: multi_scale, inputs: [straight1], outputs: [small1], params: *scaling}
  - {op: dl_preprocess, inputs: [small1], outputs: [tensor1], params: *input}
  - {op: infer, inputs: [tensor1], outputs: [logits1, boxes1], params: *network}
  - {op: dl_detect, inputs: [small1, logits1, boxes1], outputs: [found1], params: *decoding}
  - {op: draw_detections, inputs: [small1, found1], outputs: [tile1]}

  - {op: demosaic, inputs: [raw2], outputs: [rgb2], params: *sensor}
  - {op: undistort, inputs: [rgb2], outputs: [straight2], params: *lens}
  - {op: multi_scale, inputs: [straight2], outputs: [small2], params: *scaling}
  - {op: dl_preprocess, inputs: [small2], outputs: [tensor2], params: *input}
  - {op: infer, inputs: [tensor2], outputs: [logits2, boxes2], params: *network}
  - {op: dl_detect, inputs: [small2, logits2, boxes2], outputs: [found2], params: *decoding}
  - {op: draw_detections, inputs: [small2, found2], outputs: [tile2]}

  - {op: demosaic, inputs: [raw3], outputs: [rgb3], params: *sensor}
  - {op: undistort, inputs: [rgb3], outputs: [straight3], params: *lens}
  - {op: multi_scale, inputs: [straight3], outputs: [small3], params: *scaling}
  - {op: dl_preprocess, inputs: [small3], outputs: [tensor3], params: *input}
  - {op: infer, inputs: [tensor3], outputs: [logits3, boxes3], params: *network}
  - {op: dl_detect, inputs: [small3, logits3, boxes3], outputs: [found3], params: *decoding}
  - {op: draw_detections, inputs: [small3, found3], outputs: [tile3]}

  - {op: mosaic, inputs: [tile0, tile1, tile2, tile3], outputs: [wall], params: {cell_width: 640, cell_height: 480}}
outputs: [wall, found0, found1, found2, found3]
