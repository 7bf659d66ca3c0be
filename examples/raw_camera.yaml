# From a 12-bit sensor's raw frame, as a 16-bit PNG or .npy, to straight pictures in two sizes.
#   examples/python/raw_camera.py photo.jpg    # Without a sensor, this makes raw0.png.
#   tilewire run examples/raw_camera.yaml -i raw0.png -o preview=preview.png -o thumbnail=thumbnail.png
name: raw_camera
border: constant
inputs:
  - {name: raw, format: u16}
nodes:
  - op: demosaic
    inputs: [raw]
    outputs: [rgb]
    params: {pattern: rggb, bits: 12, black_level: 256, white_balance: [1.9, 1, 1.6], gamma: 2.2}
  - op: undistort
    inputs: [rgb]
    outputs: [straight]
    params:
      camera_matrix: [1400, 0, 959.5, 0, 1400, 539.5, 0, 0, 1]
      distortion: [-0.25, 0.06, 0, 0]
      calibrated_size: [1920, 1080]
  - op: multi_scale
    inputs: [straight]
    outputs: [preview, thumbnail]
    params: {sizes: [[640, 360], [160, 90]], interpolation: area}
outputs: [preview, thumbnail]
